// Presses keys. A synthetic key event has no default action, so this file simulates it.
var keyboard = (() => {
  /** @typedef {ReturnType<typeof keys.of>} Key */

  const BUTTON = "button, summary, input:is([type=button], [type=submit], [type=reset], [type=image], [type=file])";
  const TEXT = "textarea, input:not([type=checkbox], [type=radio], [type=range], [type=color])";
  const LINE_PX = 40;
  /** @type {Record<string, number>} */
  const ARROWS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

  /** @param {HTMLElement} element */
  const isTextField = (element) => element.matches(TEXT) && !element.matches(BUTTON);
  /** Whether this is Monaco's input, which gets its text through an EditContext. @param {HTMLElement} element */
  const hasEditContext = (element) => element.matches(".native-edit-context");
  /** @param {HTMLElement} element */
  const takesText = (element) => isTextField(element) || element.isContentEditable || hasEditContext(element);

  /** Puts text into an element's EditContext, as the browser does for a key. @param {any} element @param {string} text */
  function updateText({ editContext }, text) {
    const [start, end] = [editContext.selectionStart, editContext.selectionEnd].sort((a, b) => a - b);
    const caret = start + text.length;
    editContext.updateText(start, end, text);
    editContext.updateSelection(caret, caret);
    const update = { text, updateRangeStart: start, updateRangeEnd: end, selectionStart: caret, selectionEnd: caret };
    editContext.dispatchEvent(new /** @type {any} */ (window).TextUpdateEvent("textupdate", update));
  }

  /** Edits at the caret. Returns false if the page cancelled the edit. @param {HTMLElement} element @param {string} inputType @param {string} [data] */
  function edit(element, inputType, data) {
    if (hasEditContext(element)) {
      if (data) updateText(element, data);
      else editors.send(element, "beforeinput", { inputType });
      return true;
    }
    const field = /** @type {HTMLInputElement} */ (element);
    const before = field.value;
    const isLeft = field.readOnly || editors.edit(element, inputType, data);
    if (field.value !== before) focusing.markEdited(field);
    return isLeft;
  }

  /** @param {HTMLElement} element @param {Key} key */
  function erase(element, key) {
    const [way, arrow] = key.key === "Backspace" ? ["Backward", "ArrowLeft"] : ["Forward", "ArrowRight"];
    const { selectionStart, selectionEnd } = /** @type {HTMLInputElement} */ (element);
    const isCollapsed = selectionStart === selectionEnd && !String(element.ownerDocument.getSelection());
    const isWord = (key.ctrlKey || key.altKey) && isCollapsed;
    if (isWord) moveCaret(element, { ...key, key: arrow, shiftKey: true });
    edit(element, `delete${isWord ? "Word" : "Content"}${way}`);
  }

  /** @param {HTMLElement} element @param {Key} key */
  function moveCaret(element, { key, shiftKey, altKey, ctrlKey }) {
    const direction = ARROWS[key] < 0 || key === "Home" ? "backward" : "forward";
    const field = /** @type {HTMLInputElement} */ (element);
    const isFar = altKey || ctrlKey;
    const sideways = ARROWS[key] ? ["character", "word"] : ["lineboundary", "documentboundary"];
    const unit = /Up|Down/.test(key) ? "line" : sideways[isFar ? 1 : 0];
    const [start, end] = [field.selectionStart, field.selectionEnd];
    element.ownerDocument.getSelection()?.modify(shiftKey ? "extend" : "move", direction, unit);
    if (typeof start !== "number" || end === null || field.selectionStart !== start || field.selectionEnd !== end)
      return;
    // In Firefox a field's caret is not part of the document's selection.
    caret.step(field, unit, direction === "backward", !!shiftKey);
  }

  /** @param {HTMLSelectElement} select @param {string} key an arrow, Home, End or a first letter */
  function stepOption(select, key) {
    const options = [...select.options].filter((option) => !option.matches(":disabled"));
    const index = options.indexOf(select.selectedOptions[0]);
    const onwards = [...options.slice(index + 1), ...options];
    const next =
      { Home: options[0], End: options.at(-1) }[key] ??
      options[index + ARROWS[key]] ??
      (key.length === 1 && onwards.find(({ label }) => label.toLowerCase().startsWith(key.toLowerCase())));
    if (next) selects.choose(select, [next]);
  }

  /** Steps a select, radio group, slider or number field by a key. Returns whether the key does that. @param {any} element @param {string} key */
  function stepValue(element, key) {
    const step = ARROWS[key];
    if (element.localName === "select") {
      stepOption(element, key);
    } else if (!step) {
      const now = sliders.fractionOf(element);
      const fraction = { Home: 0, End: 1, PageUp: now + 0.1, PageDown: now - 0.1 }[key];
      if (fraction === undefined || !element.matches("input[type=range]")) return false;
      if (sliders.slide(element, fraction)) element.dispatchEvent(new Event("change", { bubbles: true }));
    } else if (element.matches("input[type=radio]")) {
      const group = focusing.groupOf(element);
      const next = /** @type {HTMLElement} */ (group.at((group.indexOf(element) + step) % group.length));
      focusing.moveTo(next);
      pointer.activate(next);
    } else if (element.matches(/Up|Down/.test(key) ? "input[type=range], input[type=number]" : "input[type=range]")) {
      const [before, sign] = [element.value, /Up|Right/.test(key) ? 1 : -1];
      if (element.readOnly) return true;
      if (element.step === "any") element.value = Number(before) + sign;
      else element.stepUp(sign);
      if (element.value !== before) fields.sendChange(element);
    } else return false;
    return true;
  }

  /** @param {HTMLElement} element @param {Key} key */
  function scrollFor(element, { key, shiftKey }) {
    const isVertical = !/Left|Right/.test(key);
    const box = scrolling.boxAround(element, isVertical);
    const page = box.clientHeight * 0.875;
    const jumps = {
      PageUp: -page,
      PageDown: page,
      " ": shiftKey ? -page : page,
      Home: -box.scrollHeight,
      End: box.scrollHeight,
    };
    const distance = jumps[/** @type {keyof jumps} */ (key)] ?? ARROWS[key] * LINE_PX;
    scrolling.by(box, isVertical ? 0 : distance, isVertical ? distance : 0);
  }

  /** @param {HTMLElement} element @param {Key} key @param {Run} run @param {string} [copied] */
  function shortcut(element, { key, shiftKey }, run, copied) {
    const letter = key.toLowerCase();
    if (letter === "v") return clipboard.paste(element, copied, run);
    if (letter === "c" || letter === "x") return clipboard.copy(letter === "c" ? "copy" : "cut", element, run);
    if (letter === "a" && isTextField(element)) /** @type {HTMLInputElement} */ (element).select();
    else if (letter === "a") editors.selectContents(editors.around(element) ?? element.ownerDocument.body, false);
    else if (/[zy]/.test(letter) && takesText(element))
      edit(element, shiftKey || letter === "y" ? "historyRedo" : "historyUndo");
    else warden.note("The page got the keys and left them to the browser, whose own shortcuts take no synthetic keys.");
  }

  /** @param {HTMLElement} element @param {Key} key */
  function enter(element, { shiftKey, ctrlKey, metaKey }) {
    if (element.matches(`${BUTTON}, a[href]`)) return pointer.activate(element);
    if (element.localName === "input") {
      if (isTextField(element) && !editors.send(element, "beforeinput", { inputType: "insertLineBreak" })) return false;
      focusing.commit();
      return forms.submitFrom(/** @type {HTMLInputElement} */ (element));
    }
    const isBreak = shiftKey || element.localName === "textarea";
    if (takesText(element) && !ctrlKey && !metaKey)
      return edit(element, isBreak ? "insertLineBreak" : "insertParagraph");
  }

  function escape() {
    const popover = dom.querySelectorAll("[popover]:popover-open:not([popover=manual])").at(-1);
    if (popover) return /** @type {HTMLElement} */ (popover).hidePopover();
    const dialog = /** @type {HTMLDialogElement | undefined} */ (
      dom.querySelectorAll("dialog:modal:not([closedby=none])").at(-1)
    );
    if (dialog?.dispatchEvent(new Event("cancel", { cancelable: true }))) dialog.close();
  }

  /** Performs a key's default action. Returns false if the page cancelled it. @param {HTMLElement} element @param {Key} key */
  function byDefault(element, key) {
    const name = key.key;
    if ((keys.isPrinting(key) && !key.altKey) || name === "Enter") {
      const code = name === "Enter" ? 13 : name.codePointAt(0);
      if (!keys.send(element, "keypress", key, { charCode: code, keyCode: code, which: code })) return false;
      if (name === "Enter") return enter(element, key);
      if (takesText(element)) return edit(element, "insertText", name);
    }
    if (name === "Tab") return focusing.step(key.shiftKey ? -1 : 1);
    if (name === "Escape") return escape();
    if (stepValue(element, name)) return;
    if (takesText(element)) {
      if (name === "Backspace" || name === "Delete") return erase(element, key);
      if (/^(Arrow|Home|End)/.test(name)) return moveCaret(element, key);
    }
    if (/^(Arrow|Page|Home|End| $)/.test(name) && !element.matches(`${BUTTON}, input, select`)) scrollFor(element, key);
  }

  /**
   * Presses and releases a key. Returns the stage at which the page cancelled it, if it did.
   * @param {Key} key @param {Run} run
   * @param {{mustStay?: boolean, typesTab?: boolean, copied?: string}} options `mustStay`: its text may not follow the focus
   */
  async function press(key, run, { mustStay, typesTab, copied }) {
    const element = keys.target();
    if (dom.isFrame(element)) throw new Error("The focus is in a frame of another origin. To act in it, pass `frame`.");
    navigations.watch(element);
    fileChooser.beforePress(element);
    const hasDefault = await run.after(keys.send(element, "keydown", key));
    const target = keys.target();
    const isShortcut = keys.isPrinting(key) && (key.ctrlKey || key.metaKey);
    const isText = keys.isPrinting(key) && (!isShortcut || key.key.toLowerCase() === "v");
    if (hasDefault && mustStay && isText && target !== element && takesText(target)) focusing.requireIn(element);
    const act = () => {
      if (isShortcut) return shortcut(target, key, run, copied);
      return typesTab && key.key === "Tab" ? edit(element, "insertText", "\t") : byDefault(target, key);
    };
    const outcome = hasDefault && (await run.after(act()));
    const isPushed =
      key.key === " " && hasDefault && element.matches(`${BUTTON}, input:is([type=checkbox], [type=radio])`);
    if (keys.send(keys.target(), "keyup", key) && isPushed) pointer.activate(element);
    if (outcome === false) return hasDefault ? "later" : "keydown";
  }

  /** Puts the caret at the end of a field or of an editor's part, unless the caret is already in it. @param {HTMLElement} field @param {Run} run */
  async function enterField(field, run) {
    const spot = actionability.check(field, { isField: true });
    const editor = editors.around(field);
    const [whole, caretNode] = [editor ?? field, field.ownerDocument.getSelection()?.anchorNode ?? null];
    const hasCaret = dom.contains(whole, focusing.current()) && (field === whole || dom.contains(field, caretNode));
    // A frame can't tell whether it still has the focus, so the focus is set again.
    if (hasCaret) return focusing.moveTo(focusing.current());
    if (editor) await editors.clickInto(spot, run);
    const target = editor ? editors.focus(field) : (focusing.moveTo(field), field);
    focusing.requireIn(whole);
    if (target.isContentEditable) editors.selectContents(field === whole ? target : field, true);
    else if (target === field && isTextField(field)) caret.toEnd(/** @type {HTMLInputElement} */ (field));
    await actions.settle(run);
    focusing.requireIn(whole);
  }

  actions.define("keyboard", {
    async press({ key: name, modifiers, copied, ...target }, run) {
      const key = keys.parse(name, modifiers);
      const mustStay = lookup.isNamed(target);
      if (mustStay) fields.focusNamed(lookup.element(target));
      const result = `Pressed: ${[...modifiers, name].join("+")}`;
      run.setFallback(result);
      await keys.holding(key.modifiers, () => press(key, run, { mustStay, copied }));
      await actions.settle(run);
      return result;
    },
  });

  return { press, edit, enterField, takesText, isTextField, hasEditContext };
})();

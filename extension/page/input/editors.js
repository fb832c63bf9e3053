// Edits rich-text and code editors. They keep their own state, so text goes in through their input handling or their
// API, and is read back from that state.
var editors = (() => {
  const CODE = ".monaco-editor[data-uri], .cm-editor, .CodeMirror, .ace_editor";
  const CODE_LINE = ".cm-line, .view-line, .ace_line, .CodeMirror-line";
  /** Parts of an editor that do something when they are clicked. */
  const ACTIVE = "a, button, input, label, img, [contenteditable=false]";
  const PASTE_MS = 2000;
  const POLL_MS = 10;

  /** The editor that contains an element, if any. @param {Element} element @returns {HTMLElement | null} */
  function around(element) {
    const code = dom.closest(element, CODE);
    // An editor's search box is a plain field.
    if (code && !element.matches("input, .find-widget *")) return /** @type {HTMLElement} */ (code);
    let host = /** @type {HTMLElement} */ (element);
    if (!host.isContentEditable || host.matches("input, textarea, select")) return null;
    while (host.parentElement?.isContentEditable && host.localName !== "body") host = host.parentElement;
    return host;
  }

  /** What an edit of `element` may change: a part of a rich text, or the whole editor. @param {HTMLElement} editor @param {Element} element */
  function partOf(editor, element) {
    if (!editor.matches(CODE)) return /** @type {HTMLElement} */ (element);
    if (!element.closest(CODE_LINE)) return editor;
    throw new Error(
      `${dom.describe(element)} is one line of a code editor. Name the editor, or click the line and type.`,
    );
  }

  /** @param {Element} element @param {"beforeinput" | "input"} type @param {InputEventInit} edit */
  const send = (element, type, edit) =>
    element.dispatchEvent(
      new InputEvent(type, { bubbles: true, composed: true, cancelable: type !== "input", ...edit }),
    );

  /** @type {Record<string, string>} */
  const COMMANDS = {
    deleteContentBackward: "delete",
    deleteContentForward: "forwardDelete",
    historyUndo: "undo",
    historyRedo: "redo",
  };
  /** The `execCommand` to use for input types that have none of their own. @type {Record<string, string>} */
  const SUBSTITUTES = {
    deleteWordBackward: "delete",
    deleteWordForward: "forwardDelete",
    deleteByCut: "delete",
    insertFromPaste: "insertText",
    insertFromDrop: "insertText",
  };

  /** Edits at the caret, as a key does. Returns false if the page cancelled `beforeinput`. @param {Element} element @param {string} inputType @param {string} [data] */
  function edit(element, inputType, data) {
    if (!send(element, "beforeinput", { inputType, data })) return false;
    // `execCommand` edits at the focus and the selection, which the page's handlers may have moved.
    focusing.requireIn(element);
    const caret = element.ownerDocument.getSelection()?.anchorNode ?? null;
    const isOffTarget = element.getRootNode() === element.ownerDocument && !element.contains(caret);
    if (around(element) === element && isOffTarget) selectContents(/** @type {HTMLElement} */ (element), true);
    // Firefox fires its own `beforeinput` for an extension's command, and a substitute's `input` has the wrong type.
    const command = SUBSTITUTES[inputType] ?? COMMANDS[inputType] ?? inputType;
    const listening = new AbortController();
    let mustSendInput = false;
    for (const type of inputType in SUBSTITUTES ? ["beforeinput", "input"] : ["beforeinput"]) {
      /** @param {Event} event */
      const swallow = (event) => (event.stopImmediatePropagation(), (mustSendInput ||= type === "input"));
      element.ownerDocument.defaultView?.addEventListener(type, swallow, { capture: true, signal: listening.signal });
    }
    // Only `execCommand` edits like real typing: it supports undo, `maxlength` and the caret of any field.
    element.ownerDocument.execCommand(command, false, data);
    listening.abort();
    if (mustSendInput) send(element, "input", { inputType, data });
    return true;
  }

  /** The last place in an element that can hold the caret. That may be an empty paragraph. @param {Node} parent @returns {[Node, number]} */
  function endOf(parent) {
    const children = /** @type {HTMLElement[]} */ ([...parent.childNodes]);
    const index = children.findLastIndex((child) =>
      child.nodeType === Node.TEXT_NODE
        ? /[^ \t\n]/.test(child.nodeValue ?? "") || !child.previousSibling
        : child.isContentEditable,
    );
    const last = children[index];
    if (last?.nodeType === Node.TEXT_NODE) return [last, last.nodeValue?.length ?? 0];
    if (last && !last.matches("br, img, hr")) return endOf(last);
    return [parent, last?.localName === "br" ? index : children.length];
  }

  /** @param {HTMLElement} part @param {boolean} toEnd */
  function selectContents(part, toEnd) {
    const owner = part.ownerDocument;
    if (toEnd) owner.getSelection()?.collapse(...endOf(part));
    else owner.getSelection()?.selectAllChildren(part);
    owner.dispatchEvent(new Event("selectionchange"));
  }

  /** Focuses an editor, and returns its element that takes keys. Given a part, it puts the caret there. @param {HTMLElement} part */
  function focus(part) {
    const editor = around(part) ?? part;
    const input = editor.isContentEditable
      ? editor
      : editor.querySelector(".native-edit-context, [contenteditable=true]");
    const target = /** @type {HTMLElement} */ (input ?? editor.querySelector("textarea") ?? editor);
    const hadCaret = dom.contains(part, part.ownerDocument.getSelection()?.anchorNode ?? null);
    focusing.moveTo(target);
    if (part !== editor && !hadCaret && focusing.current() === target) selectContents(part, true);
    return target;
  }

  /** Clicks into a rich-text editor that lacks the focus, since some ignore keys until then. @param {Spot} spot @param {Run} run */
  async function clickInto(spot, run) {
    const editor = around(spot.element) ?? spot.element;
    const active = dom.closest(spot.hit, ACTIVE);
    const isOnControl = active && active !== editor && dom.contains(editor, active);
    if (editor.matches(CODE) || isOnControl || dom.contains(editor, focusing.current())) return;
    pointer.moveTo(spot);
    await run.after(pointer.click(spot, run));
    await actions.settle(run);
  }

  /**
   * Clicks an editor that becomes editable only then, and returns the field that takes its place. Returns any other
   * element as it is.
   * @param {Element} element @param {Run} run
   */
  async function activate(element, run) {
    const shell = dom.closest(element, "[contenteditable], [role=textbox]");
    const isIdle = shell && !around(element) && !dom.closest(element, "input, textarea, select, a, button, label");
    if (!isIdle || around(dom.parentOf(shell) ?? shell) || fields.within(element).length) return element;
    const before = focusing.current();
    await clickInto(actionability.check(element, { isField: true }), run);
    const focused = () => {
      const now = focusing.current();
      return now && now !== before && keyboard.takesText(now) ? now : undefined;
    };
    const found = await actions.poll(run, () => (element.isConnected && around(element) ? element : focused()));
    // The page may have drawn the text again, and the whole editor must not stand for one paragraph of it.
    if (found && found !== element && element !== shell && dom.textOf(found) !== dom.oneLine(element.textContent)) {
      throw new Error("The click opened an editor, and nothing was typed. Take a snapshot, and name a part of it.");
    }
    return found ?? element;
  }

  /** Compares code exactly, and rich text without regard to spaces and line breaks. @param {Element} editor @param {string} a @param {string} b */
  function isSame(editor, a, b) {
    /** @param {string} text */
    const plain = (text) =>
      editor.matches(CODE) ? text.replace(/\r\n?/g, "\n") : dom.oneLine(text.replace(/[\u200b\ufeff]/g, ""));
    return plain(a) === plain(b);
  }

  /** @param {HTMLElement} editor @param {Run} run @returns {Promise<{mode: string, text: string}>} */
  async function read(editor, run, isPasting = false) {
    if (around(editor) !== editor) return { mode: "contenteditable", text: editor.innerText };
    const state = await run.after(mainWorld.tryCall("editors.read", { isPasting }, editor));
    if (state) return { mode: String(state.mode), text: String(state.text) };
    if (!editor.matches(CODE)) return { mode: "contenteditable", text: editor.innerText };
    throw new Error(`${dom.describe(editor)} keeps its text out of reach. Try safari_read_page.`);
  }

  /** @param {HTMLElement} editor @param {string} text @param {Run} run */
  async function replaceCode(editor, text, run) {
    await run.after(mainWorld.call("editors.replace", { text }, editor));
    // Monaco asks the browser for the clipboard before it takes a paste, and no event says when it has.
    for (const until = Date.now() + PASTE_MS; Date.now() < until; await run.sleep(POLL_MS)) {
      if (isSame(editor, (await read(editor, run, true)).text, text)) return;
    }
  }

  /** @param {HTMLElement} host @param {HTMLElement} part @param {string} text @param {Run} run */
  async function replaceRichText(host, part, text, run) {
    // The innermost of nested blocks is edited, so that a list item or a cell keeps its paragraph.
    while (part !== host && part.childNodes.length === 1 && part.firstElementChild?.textContent) {
      part = /** @type {HTMLElement} */ (part.firstElementChild);
    }
    selectContents(part, part !== host && !part.textContent);
    await actions.settle(run);
    focusing.requireIn(host);
    const { anchorNode = null, focusNode = null } = host.ownerDocument.getSelection() ?? {};
    if (part !== host && !dom.contains(part, anchorNode) && !dom.contains(part, focusNode)) {
      throw new Error(`The editor moved the selection away from ${dom.describe(part)}. It is unchanged.`);
    }
    // Deleting in an empty paragraph would join it to the one before.
    if (!text && (part === host || part.textContent)) edit(host, "deleteContentBackward");
    // Enter would send a chat's message, so several lines are pasted.
    if (text.includes("\n")) {
      const before = host.textContent;
      if (await run.after(mainWorld.tryCall("transfer.paste", { text }, host))) return;
      // Some editors move the caret to a hidden element to catch a paste, and put it back a moment later.
      await actions.settle(run);
      if (host.textContent !== before) return;
      selectContents(part, part !== host && !part.textContent);
    }
    for (const [index, line] of text.split("\n").entries()) {
      if (index) edit(host, "insertParagraph");
      if (line) edit(host, "insertText", line);
    }
  }

  /** @param {string | null} text */
  const squeeze = (text) => (text ?? "").replace(/[\s\u200b\ufeff]/g, "");

  /** The text that an editor would show if one part of it had new text. @param {HTMLElement} host @param {HTMLElement} part @param {string} text */
  function textWith(host, part, text) {
    const [head, tail] = [new Range(), new Range()];
    for (const range of [head, tail]) range.selectNodeContents(host);
    head.setEndBefore(part);
    tail.setStartAfter(part);
    return `${head}${text}${tail}`;
  }

  /** Replaces the text of an editor or of a part of it, and returns the kind of editor. @param {HTMLElement} part @param {string} given @param {Run} run */
  async function replace(part, given, run) {
    const [editor, text] = [around(part) ?? part, given.replace(/\r\n?/g, "\n")];
    if (part.matches("img, hr, br")) throw new Error(`Element is not fillable: ${dom.describe(part)} holds no text.`);
    await clickInto(actionability.check(part, { isField: true }), run);
    await run.after(focus(part));
    const expected = part !== editor && textWith(editor, part, text);
    if (editor.matches(CODE)) await replaceCode(editor, text, run);
    else await replaceRichText(editor, part, text, run);
    await actions.settle(run);
    const held = await read(editor, run);
    const isTaken =
      expected === false
        ? isSame(editor, held.text, text)
        : squeeze(editor.textContent) === squeeze(expected) && dom.oneLine(held.text).includes(dom.oneLine(text));
    if (isTaken) return held.mode;
    throw notTaken(held.text);
  }

  /** @param {string} held */
  const notTaken = (held) =>
    new Error(`The editor did not take the text: it holds ${JSON.stringify(dom.truncate(held, 100))}.`);

  /** @type {Record<string, string>} */
  const NAMES = {
    monaco: "Monaco",
    codemirror5: "CodeMirror5",
    codemirror6: "CodeMirror6",
    ace: "Ace",
    prosemirror: "ProseMirror",
    lexical: "Lexical",
  };

  actions.define("editors", {
    async replace({ text, ...target }, run) {
      const focused = focusing.current();
      const find = (/** @type {string} */ selector) => dom.querySelectorAll(selector).find(dom.isVisible);
      const element = lookup.isNamed(target)
        ? fields.fieldOf(lookup.field(target))
        : ((focused && around(focused)) ?? find(CODE) ?? find("[contenteditable]:not([contenteditable=false])"));
      if (!element || !around(element))
        throw new Error("No code editor found on page. For a plain field, use safari_fill.");
      const mode = await replace(/** @type {HTMLElement} */ (element), text, run);
      return `${NAMES[mode] ?? "Editor"}: replaced ${text.split(/\r\n?|\n/).length} lines`;
    },
  });

  return {
    around,
    partOf,
    activate,
    clickInto,
    send,
    edit,
    focus,
    read,
    isSame,
    selectContents,

    /** Throws unless the editor's state contains the text. For editors whose DOM doesn't show what was typed. @param {Element} part @param {string} text @param {Run} run */
    async requireHolding(part, text, run) {
      const held = await read(/** @type {HTMLElement} */ (around(part)), run);
      if (!fields.alphanumerics(held.text).includes(fields.alphanumerics(text))) throw notTaken(held.text);
    },

    /** @param {HTMLElement} editor @param {string} text @param {Run} run */
    async fill(editor, text, run) {
      await replace(editor, text, run);
      return `Filled ${editor.tagName}: ${[...text].length} chars`;
    },
  };
})();

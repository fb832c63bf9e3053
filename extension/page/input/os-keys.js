// Keys as the operating system is to press them. The browser and the desktop see them before the page does, so
// those that would act outside the tab are refused, or kept from acting.
var strokes = (() => {
  /** @typedef {{key: string, shift?: boolean, command?: boolean}} Stroke `command` is Cmd on a Mac, and Ctrl elsewhere */

  const EDITING = /^(Enter|Backspace|Delete|Home|End|Arrow.*)$/;
  const PAGING = /^(Tab|Escape|PageUp|PageDown)$/;
  /** With the others, a browser opens, hides or closes something without asking the page. */
  const SHORTCUTS = /^[a-gi-loprsuvxyz/]$/;
  /** What these do stays in the page. */
  const EDITS = /^[acvxz]$/;

  /** @param {ReturnType<typeof keys.parse>} key @returns {Stroke} */
  function of(key) {
    const [command, shift] = [!!(key.ctrlKey || key.metaKey), !!key.shiftKey];
    const letter = key.key.toLowerCase();
    if (!key.altKey) {
      if (EDITING.test(key.key) || (PAGING.test(key.key) && !command)) return { key: key.key, shift, command };
      if (keys.isPrinting(key) && !command && isOneKey(key.key))
        return { key: key.key, shift: shift && letter === " " };
      if (command && (shift ? /^[vz]$/ : SHORTCUTS).test(letter)) return { key: letter, shift, command };
    }
    throw new Error(
      "This key was not sent: in this browser it goes through the operating system, and could act outside the tab. " +
        "Use safari_press_key instead.",
    );
  }

  /** @param {string} text */
  const isOneKey = (text) => /^\P{Cc}$/u.test(text);

  /** One for each code point. A bare Enter would send a form or a message. @param {string} text @param {Element} field */
  function ofText(text, field) {
    const newline = field.localName === "input" ? { key: " " } : { key: "Enter", shift: true };
    return Array.from(text, (key) => {
      if (key === "\n") return newline;
      if (isOneKey(key)) return { key };
      throw new Error("Typed 0 chars: no key types a tab or a control character. Use safari_type_text instead.");
    });
  }

  /** Leaves a key to the page's listeners, and then keeps it from the browser's menus. @param {Stroke} stroke @param {Event} event */
  function confine({ key, command }, event) {
    const focused = /** @type {HTMLElement} */ (dom.activeElement() ?? document.documentElement);
    const isQuickFind = !command && /^['/]$/.test(key) && !keyboard.takesText(focused);
    if (!isQuickFind && !(command && !EDITING.test(key) && !EDITS.test(key))) return;
    const done = new AbortController();
    defaults.afterPage(event, () => event.preventDefault(), done.signal);
    warden.sleep(0).then(() => done.abort());
  }

  return { of, ofText, confine };
})();

// Turns keys and text into keystrokes for the operating system. The browser and the desktop see those before the page
// does, so keys that would act outside the tab are refused or cancelled.
var osKeys = (() => {
  /** @typedef {{key: string, shift?: boolean, command?: boolean}} Stroke `command` is Cmd on a Mac, and Ctrl elsewhere */

  const EDITING = /^(Enter|Backspace|Delete|Home|End|Arrow.*)$/;
  const PAGING = /^(Tab|Escape|PageUp|PageDown)$/;
  /** The letters that are allowed with Ctrl or Cmd. For the others, a browser acts without asking the page. */
  const SHORTCUTS = /^[a-gi-loprsuvxyz/]$/;
  /** The shortcuts whose default action stays in the page. */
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

  /** One keystroke for each code point. A line break is Shift+Enter, since Enter would send a form or a message. @param {string} text @param {Element} field */
  function ofText(text, field) {
    const newline = field.localName === "input" ? { key: " " } : { key: "Enter", shift: true };
    return Array.from(text, (key) => {
      if (key === "\n") return newline;
      if (isOneKey(key)) return { key };
      throw new Error("Typed 0 chars: no key types a tab or a control character. Use safari_type_text instead.");
    });
  }

  /** Lets the page's listeners handle a key, and then cancels it if it would trigger a browser shortcut. @param {Stroke} stroke @param {Event} event */
  function confine({ key, command }, event) {
    const focused = /** @type {HTMLElement} */ (dom.activeElement() ?? document.documentElement);
    const isQuickFind = !command && /^['/]$/.test(key) && !keyboard.takesText(focused);
    if (!isQuickFind && !(command && !EDITING.test(key) && !EDITS.test(key))) return;
    const cancel = afterPageListeners(event, () => event.preventDefault());
    warden.sleep(0).then(cancel);
  }

  return { of, ofText, confine };
})();

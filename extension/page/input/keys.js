// Turns key names into the events of a US keyboard, and tracks which modifiers are down.
var keys = (() => {
  /** @typedef {{key: string, code: string, keyCode: number, shiftKey?: boolean, ctrlKey?: boolean, altKey?: boolean, metaKey?: boolean, modifiers?: string[], location?: number}} Key */

  /** @type {Record<string, number>} */
  const NAMED = {
    ...{ Backspace: 8, Tab: 9, Enter: 13, Shift: 16, Control: 17, Alt: 18, Pause: 19, CapsLock: 20, Escape: 27 },
    ...{ PageUp: 33, PageDown: 34, End: 35, Home: 36, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 },
    ...{ Insert: 45, Delete: 46, Meta: 91, ContextMenu: 93 },
    ...Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`F${index + 1}`, 112 + index])),
  };
  const NAMES = new Map([
    ...Object.keys(NAMED).map((name) => /** @type {const} */ ([name.toLowerCase(), name])),
    ...Object.entries({
      ...{ return: "Enter", "\n": "Enter", "\t": "Tab", esc: "Escape", del: "Delete", space: " ", spacebar: " " },
      ...{ up: "ArrowUp", down: "ArrowDown", left: "ArrowLeft", right: "ArrowRight", plus: "+" },
      ...{ cmd: "Meta", command: "Meta", ctrl: "Control", option: "Alt", opt: "Alt" },
    }),
  ]);
  /** @type {Record<string, string>} */
  const FLAGS = { Shift: "shiftKey", Control: "ctrlKey", Alt: "altKey", Meta: "metaKey" };

  /** Each key's character, its character with Shift, its code and its keyCode. @type {[string, string, string, number][]} */
  const PRINTING = [
    [" ", " ", "Space", 32],
    [";", ":", "Semicolon", 186],
    ["=", "+", "Equal", 187],
    [",", "<", "Comma", 188],
    ["-", "_", "Minus", 189],
    [".", ">", "Period", 190],
    ["/", "?", "Slash", 191],
    ["`", "~", "Backquote", 192],
    ["[", "{", "BracketLeft", 219],
    ["\\", "|", "Backslash", 220],
    ["]", "}", "BracketRight", 221],
    ["'", '"', "Quote", 222],
  ];
  for (const [digit, shifted] of [...")!@#$%^&*("].entries())
    PRINTING.push([`${digit}`, shifted, `Digit${digit}`, 48 + digit]);
  for (const upper of "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    PRINTING.push([upper.toLowerCase(), upper, `Key${upper}`, upper.charCodeAt(0)]);

  /** Splits text into grapheme clusters. @param {string} text */
  const characters = (text) => Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);

  /** @param {string} name */
  const canonical = (name) =>
    NAMES.get(name.toLowerCase()) ?? NAMES.get(name.toLowerCase().replace(/[\s_-]/g, "")) ?? name;

  /** @param {string} name a character, or a key's name @returns {Key} */
  function of(name) {
    const key = canonical(name);
    if (Object.hasOwn(FLAGS, key)) return { key, code: `${key}Left`, keyCode: NAMED[key], location: 1 };
    if (Object.hasOwn(NAMED, key)) return { key, code: key, keyCode: NAMED[key] };
    const [plain, , code = "", keyCode = 0] = PRINTING.find((row) => row[0] === key || row[1] === key) ?? [key];
    return { key, code, keyCode, shiftKey: key !== plain };
  }

  /** @param {string[]} names such as `ctrl` or `cmd+shift` */
  function modifiersOf(names) {
    const each = names.flatMap((name) => name.split(/[+,]/));
    const unknown = each.find((name) => !Object.hasOwn(FLAGS, canonical(name)));
    if (unknown === undefined) return [...new Set(each.map(canonical))];
    throw new Error(`Unknown modifier "${dom.truncate(unknown, 20)}". Use cmd, meta, ctrl, shift or alt.`);
  }

  /** @param {string} given such as `Enter`, `a` or `Control+Shift+K` @param {string[]} modifiers @returns {Key} */
  function parse(given, modifiers) {
    const parts = (given.trim() || given).split(/\s*\+\s*(?=.)/s);
    const name = /** @type {string} */ (parts.pop());
    const key = of(name);
    if (!key.code && characters(key.key).length !== 1) {
      throw new Error(
        `Unknown key. Give one character, or one of ${Object.keys(NAMED).join(", ")}, Space. For text, use safari_type_text.`,
      );
    }
    const down = modifiersOf([...parts, ...modifiers]);
    const held = down.map((each) => FLAGS[each]);
    const [plain, shifted] = PRINTING.find((row) => row[2] === key.code) ?? [];
    // In "Control+A" the capital names the key, and asks for no Shift.
    if (plain && key.code.startsWith("Key") && held.length) Object.assign(key, { key: plain, shiftKey: false });
    if (shifted && held.includes("shiftKey")) key.key = shifted;
    return { ...key, ...Object.fromEntries(held.map((flag) => [flag, true])), modifiers: down };
  }

  /** Dispatches a key event. Returns whether the page allowed its default action. @param {Element} element @param {string} type @param {Key} key @param {KeyboardEventInit} [extra] */
  function send(element, type, key, extra) {
    const view = element.ownerDocument.defaultView;
    const init = { bubbles: true, cancelable: true, composed: true, view, which: key.keyCode, ...key, ...extra };
    const event = new KeyboardEvent(type, init);
    const isActedOn = type === "keypress" && (key.key === "Enter" || element.localName === "select");
    const hasDefault = isActedOn ? dispatchWithoutDefault(element, event) : element.dispatchEvent(event);
    focusing.syncEvents();
    return hasDefault;
  }

  /** The element that gets key events. */
  const target = () =>
    focusing.current() ?? /** @type {HTMLElement} */ (dom.activeElement() ?? document.documentElement);

  /** The flags of the modifiers that are down. @type {Record<string, boolean>} */
  const held = {};

  /** @template T @param {string[] | undefined} names modifiers @param {() => Promise<T>} work */
  async function holding(names = [], work) {
    const modifiers = modifiersOf(names);
    /** @param {string} name @param {boolean} isDown */
    const move = (name, isDown) => {
      held[FLAGS[name]] = isDown;
      send(target(), isDown ? "keydown" : "keyup", of(name), held);
    };
    for (const name of modifiers) move(name, true);
    try {
      return await work();
    } finally {
      for (const name of modifiers.reverse()) move(name, false);
    }
  }

  const isPrinting = (/** @type {Key} */ { key }) => !Object.hasOwn(NAMED, key);
  return { of, parse, characters, isPrinting, send, target, held, holding };
})();

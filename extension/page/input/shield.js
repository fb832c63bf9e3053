// Swallows trusted input for as long as background/document-shield.js keeps the port open. The operating system
// sends input to a window, and not to a document.
var shield = /** @type {{lower: () => void, obey: (password: string) => void} | undefined} */ (
  /** @type {any} */ (globalThis).shield
);
shield?.lower?.();
shield = (() => {
  const POINTER = ["over", "enter", "move", "down", "up"].flatMap((type) => [`pointer${type}`, `mouse${type}`]);
  const KEYS = ["keydown", "keypress", "keyup", "beforeinput", "textInput", "paste", "copy", "cut"];
  /** @type {typeof chrome} */
  const api = /** @type {any} */ (globalThis).browser?.runtime?.id ? /** @type {any} */ (globalThis).browser : chrome;
  const lowered = new AbortController();
  const options = { capture: true, signal: lowered.signal };
  const lower = () => lowered.abort();

  /** @param {Event} event */
  function swallow(event) {
    if (!event.isTrusted) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  const port = api.runtime.connect({ name: "shield" });
  port.onDisconnect.addListener(lower);
  for (const type of [...POINTER, "click", "dblclick", ...KEYS]) addEventListener(type, swallow, options);
  addEventListener("pagehide", (event) => event.isTrusted && lower(), options);
  return { lower, obey: (/** @type {string} */ password) => addEventListener(password, lower, options) };
})();
undefined;

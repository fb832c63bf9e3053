// The input shield. Trusted input goes to a tab or a window, and not to a document. So while it is on its way, every
// document of the tab swallows it, except the one that the agent's command gives the password.

/** @param {number} expiry the shield lets input through after this time, in epoch milliseconds */
function raiseShield(expiry) {
  const POINTER = ["over", "enter", "move", "down", "up"].flatMap((type) => [`pointer${type}`, `mouse${type}`]);
  const KEYS = ["keydown", "keypress", "keyup", "beforeinput", "textInput", "paste", "copy", "cut"];
  const lowered = new AbortController();
  const options = { capture: true, signal: lowered.signal };
  const lower = () => lowered.abort();

  /** @param {Event} event */
  function swallow(event) {
    if (!event.isTrusted) return;
    if (Date.now() > expiry) return lower();
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  for (const type of [...POINTER, "click", "dblclick", ...KEYS]) addEventListener(type, swallow, options);
  addEventListener("pagehide", (event) => event.isTrusted && lower(), options);
  return { lower, lowerOn: (/** @type {string} */ password) => addEventListener(password, lower, options) };
}

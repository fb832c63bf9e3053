// Installs hooks in this window, and in each same-origin frame when a command first reaches it.

/**
 * @typedef {(kind: any, name: string, apply: (original: () => any, self: any, args: any[]) => unknown) => void} Wrap
 * replaces a method of a class, or a function of the window, if the browser has it
 * @typedef {(view: Window & typeof globalThis, wrap: Wrap) => void} Install
 * @typedef {Channel & {inEachWindow: (install: Install) => void}} WindowsChannel
 */

(() => {
  /** @type {WindowsChannel} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  /** @type {Install[]} */
  const installs = [];
  /** How many installs each window has had, by its `Element` class, since a frame's `window` outlives its documents. @type {WeakMap<object, number>} */
  const counts = new WeakMap();

  /** @type {Wrap} */
  function wrap(kind, name, apply) {
    const owner = kind?.prototype ?? kind;
    if (!owner?.[name]) return;
    channel.wrap(owner, name, (original, self, args) => apply(() => Reflect.apply(original, self, args), self, args));
  }

  /** @param {Window} outer */
  function hook(outer) {
    for (const view of channel.windowsIn(outer)) {
      for (const install of installs.slice(counts.get(view.Element))) install(view, wrap);
      counts.set(view.Element, installs.length);
    }
  }

  channel.inEachWindow = (install) => (installs.push(install), hook(window));
  channel.define("windows", { hook: (_args, element) => hook(element?.ownerDocument.defaultView ?? window) });
})();

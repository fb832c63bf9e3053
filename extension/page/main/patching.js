// Patches the page's globals, and undoes that when the page unloads or its tab is no longer held.

/**
 * @typedef {object} Patching
 * @property {(owner: any, name: string, value: unknown) => () => void} set sets a property, and returns an undo function
 * @property {(owner: any, name: string, apply: Apply) => () => void} wrap
 * @property {(reset: () => void) => void} onEnd
 * @property {(handOver: (isLast: boolean) => void) => void} onLeave registers a callback for unloading. Call it before `onEnd`.
 */

(() => {
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  if (!channel?.isFirst("patching")) return;
  /** @type {Set<() => void>} */
  const undos = new Set();

  /** @param {() => void} reset */
  function onEnd(reset) {
    for (const type of ["tabwarden:unheld", "pagehide"]) addEventListener(type, reset, true);
  }

  /** @type {Patching["onLeave"]} */
  function onLeave(handOver) {
    addEventListener("pagehide", () => handOver(true), true);
    // Chromium drops a page's messages before its `pagehide` if the next page comes from the back-forward cache.
    /** @type {any} */ (window).navigation?.addEventListener?.("navigate", (/** @type {any} */ event) => {
      if (event.navigationType === "traverse" && !event.destination.sameDocument) handOver(false);
    });
  }

  /** @type {Patching["set"]} */
  function set(owner, name, value) {
    const before = Object.getOwnPropertyDescriptor(owner, name);
    Object.defineProperty(owner, name, { value, configurable: true, writable: true });
    const undo = () => {
      if (!undos.delete(undo) || owner[name] !== value) return;
      if (before) Object.defineProperty(owner, name, before);
      else delete owner[name];
    };
    undos.add(undo);
    return undo;
  }

  /** @type {Patching["wrap"]} */
  function wrap(owner, name, apply) {
    // The page may have kept or wrapped the wrapper, so once undone it only passes calls on.
    const wrapper = new Proxy(owner[name], { apply: (...call) => (undos.has(undo) ? apply : Reflect.apply)(...call) });
    const undo = set(owner, name, wrapper);
    return undo;
  }

  onEnd(() => [...undos].reverse().forEach((undo) => undo()));
  channel.patching = { set, wrap, onEnd, onLeave };
})();

// Comes first in Safari's registered scripts, which also reach the user's tabs. It leaves the early calls for
// page/main/channel.js, or null where the document is not ours.
(() => {
  const [KEY, START] = [Symbol.for("tabwarden"), Symbol.for("tabwarden.start")];
  /** A page that left longer ago was not the one before this. */
  const FRESH_MS = 5000;
  const view = /** @type {any} */ (window);

  /** What hand-on.js has left. Session storage belongs to one tab. */
  function handedOn() {
    try {
      const { at, calls } = JSON.parse(sessionStorage.getItem("tabwarden:calls") ?? "{}");
      if (calls) sessionStorage.removeItem("tabwarden:calls");
      return calls?.filter((/** @type {any} */ call) => !call.isPassing || Date.now() - at < FRESH_MS);
    } catch {
      return undefined; // A sandboxed page has no storage.
    }
  }

  const inherited = () => view.parent[KEY]?.calls?.filter((/** @type {any} */ call) => !call.origin);
  const calls = (frameElement ? inherited() : handedOn()) ?? view[START];
  // The background's own word may have come first.
  view[START] = calls?.length && !view[KEY]?.calls?.length ? calls : null;
})();

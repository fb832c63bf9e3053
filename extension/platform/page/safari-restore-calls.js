// Runs ahead of the channel in Safari's registered scripts, which also reach the user's tabs. It leaves the early calls
// for page/main/channel.js, or null in a document that no agent holds.
(() => {
  const [KEY, START] = [Symbol.for("tabwarden"), Symbol.for("tabwarden.start")];
  /** Short-lived calls that were saved longer ago are not from the previous page. */
  const FRESH_MS = 5000;
  const view = /** @type {any} */ (window);

  /** The calls that safari-save-calls.js left in session storage, which belongs to one tab. */
  function savedCalls() {
    try {
      const { at, calls } = JSON.parse(sessionStorage.getItem("tabwarden:calls") ?? "{}");
      if (calls) sessionStorage.removeItem("tabwarden:calls");
      return calls?.filter((/** @type {any} */ call) => !call.isTransient || Date.now() - at < FRESH_MS);
    } catch {
      return undefined; // A sandboxed page has no storage.
    }
  }

  const inherited = () => view.parent[KEY]?.calls?.filter((/** @type {any} */ call) => !call.origin);
  const calls = (frameElement ? inherited() : savedCalls()) ?? view[START];
  // The background may have delivered the calls already.
  view[START] = calls?.length && !view[KEY]?.calls?.length ? calls : null;
})();

// Passes the early calls to the tab's next document of this origin, where claim.js takes them up.
(() => {
  /** @type {Channel | undefined} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  if (!channel?.isFirst("hand-on")) return;
  /** A claim may be wrong. If it is right, the background has confirmed it by then. */
  const CONFIRM_MS = 3000;

  /** @param {(storage: Storage) => void} change */
  function inStorage(change) {
    try {
      if (!frameElement) change(sessionStorage);
    } catch {
      // A sandboxed page has no storage, and another may have filled it.
    }
  }

  const doubt = channel.calls.length ? setTimeout(() => dispatchEvent(new Event("tabwarden:unheld")), CONFIRM_MS) : 0;
  const tidy = () => inStorage((storage) => storage.removeItem("tabwarden:calls"));
  // The page before may have left after this one came back from the back-forward cache.
  addEventListener("tabwarden:start", () => (clearTimeout(doubt), tidy()));
  addEventListener("pagehide", () => {
    const { calls } = channel;
    if (calls.length)
      inStorage((storage) => storage.setItem("tabwarden:calls", JSON.stringify({ at: Date.now(), calls })));
  });
  addEventListener("pageshow", ({ persisted }) => persisted && tidy());
})();

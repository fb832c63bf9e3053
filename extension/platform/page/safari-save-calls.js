// Saves the early calls for the tab's next document of this origin, where safari-restore-calls.js reads them.
(() => {
  /** @type {Channel | undefined} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  if (!channel?.isFirst("hand-on")) return;
  /**
   * Safari's early scripts only guess that a document is held. They are undone unless the background confirms it in
   * time.
   */
  const CONFIRM_MS = 3000;

  /** @param {(storage: Storage) => void} change */
  function inStorage(change) {
    try {
      if (!frameElement) change(sessionStorage);
    } catch {
      // A sandboxed page has no storage, and other pages may have filled theirs.
    }
  }

  const timeout = channel.calls.length ? setTimeout(() => dispatchEvent(new Event("tabwarden:unheld")), CONFIRM_MS) : 0;
  const tidy = () => inStorage((storage) => storage.removeItem("tabwarden:calls"));
  // The previous page may have saved its calls after this one came back from the back-forward cache.
  addEventListener("tabwarden:start", () => (clearTimeout(timeout), tidy()));
  addEventListener("pagehide", () => {
    const { calls } = channel;
    if (calls.length)
      inStorage((storage) => storage.setItem("tabwarden:calls", JSON.stringify({ at: Date.now(), calls })));
  });
  addEventListener("pageshow", ({ persisted }) => persisted && tidy());
})();

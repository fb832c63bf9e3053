// Keeps the page's leave guards from objecting to the next departure. Chromium calls a window's listeners in the
// order in which they came, so no listener of ours can go first and silence them.
(() => {
  /** For a departure that never comes. */
  const RESTORE_MS = 10_000;

  /** @param {any} view */
  function disarm(view) {
    if (!Object.getPrototypeOf(view)) return; // Another origin's window has no prototype for us.
    for (let index = 0; index in view; index++) disarm(view[index]);
    const { prototype } = view.BeforeUnloadEvent;
    if (Object.hasOwn(prototype, "preventDefault")) return;
    const returnValue = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(prototype, "returnValue"));
    const handler = view.onbeforeunload;
    const quiet = handler && ((/** @type {Event} */ event) => void handler.call(view, event));
    prototype.preventDefault = () => {};
    Object.defineProperty(prototype, "returnValue", { ...returnValue, set() {} });
    view.onbeforeunload = quiet;
    const timer = setTimeout(restore, RESTORE_MS);
    view.addEventListener("beforeunload", restore);

    function restore() {
      clearTimeout(timer);
      view.removeEventListener("beforeunload", restore);
      delete prototype.preventDefault;
      Object.defineProperty(prototype, "returnValue", returnValue);
      if (view.onbeforeunload === quiet) view.onbeforeunload = handler;
    }
  }

  addEventListener("tabwarden:leave", () => disarm(window));
})();

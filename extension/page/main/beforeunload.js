// Keeps the page's `beforeunload` handlers from blocking the next navigation. Chromium calls a window's listeners in
// the order in which they were added, so a later listener can't silence them.
(() => {
  /** The handlers are restored after this long if no navigation comes. */
  const RESTORE_MS = 10_000;

  /** @param {any} view */
  function suppress(view) {
    if (!Object.getPrototypeOf(view)) return; // A window of another origin has a null prototype.
    for (let index = 0; index in view; index++) suppress(view[index]);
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

  addEventListener("tabwarden:leave", () => suppress(window));
})();

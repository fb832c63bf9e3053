// A hidden tab draws no frames, so an app that builds itself in them stays empty. This keeps what the page asks
// of the next frame, for page/gate/frame-clock.js to call for. By itself it only passes calls on to the browser.
(() => {
  const KEY = Symbol.for("tabwarden.frames");
  if (KEY in window) return;
  const cancel = cancelAnimationFrame.bind(window);
  /** @type {Map<number, FrameRequestCallback>} */
  const due = new Map();
  /** What follows the callbacks in a frame. Each returns whether it has more to watch. @type {(() => boolean)[]} */
  const steps = [];
  let hasAsked = false;
  /** Past what presence.js tells the page. */
  const isHidden = () => Reflect.get(Document.prototype, "hidden", document);

  // Frames share the clock of the outermost window of their origin.
  let clock = /** @type {Window} */ (window);
  while (clock.frameElement) clock = clock.parent;

  function ask() {
    if (hasAsked || !isHidden()) return;
    hasAsked = true;
    clock.dispatchEvent(new Event("tabwarden:frame-wanted"));
  }

  /** @param {() => void} callback */
  function attempt(callback) {
    try {
      callback();
    } catch (error) {
      reportError(error);
    }
  }

  /** @param {any} owner @param {string} name @param {(original: any, self: any, args: any[]) => unknown} apply */
  const wrap = (owner, name, apply) => Reflect.set(owner, name, new Proxy(owner[name], { apply }));

  wrap(window, "requestAnimationFrame", (original, _self, [callback]) => {
    if (typeof callback !== "function") return original(callback);
    const id = original((/** @type {number} */ time) => (due.delete(id), callback(time)));
    due.set(id, callback);
    ask();
    return id;
  });
  wrap(window, "cancelAnimationFrame", (original, _self, [id]) => (due.delete(id), original(id)));

  /** Cancelling the event asks for another in a while. @param {Event} event */
  function draw(event) {
    hasAsked = false;
    if (!document.defaultView) return clock.removeEventListener("tabwarden:frame", draw);
    const time = performance.now();
    for (const [id, callback] of [...due]) if (due.delete(id)) attempt(() => (cancel(id), callback(time)));
    for (const step of steps) if (step()) event.preventDefault();
  }

  clock.addEventListener("tabwarden:frame", draw);
  document.addEventListener("visibilitychange", () => {
    hasAsked = false;
    ask();
  });
  Object.defineProperty(window, KEY, { value: { ask, attempt, wrap, steps } });
})();

// Queues the page's timers and animation frame callbacks, so that gate/clock.js can run them on time in a hidden tab.
// Each is also passed on to the browser, and runs once, by whichever comes first.

/**
 * @typedef {object} PageClock
 * @property {Window} owner the outermost window of this origin, which gets the clock's events for all its frames
 * @property {() => void} requestFrame
 * @property {(() => boolean)[]} renderSteps run in each simulated animation frame, and return whether they need more
 */

(() => {
  /** @type {(Channel & {clock: PageClock}) | undefined} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  if (!channel?.isFirst("clock")) return;
  const cancelFrame = cancelAnimationFrame.bind(window);
  const cancel = clearTimeout.bind(window);
  const now = performance.now.bind(performance);
  /** The real `document.hidden`, which visibility.js overrides. */
  const isHidden = () => Reflect.get(Document.prototype, "hidden", document);

  /** The pending timers, by the browser's id. @type {Map<number, {at: number, every?: number, isAhead?: boolean, run: () => void}>} */
  const timers = new Map();
  let requestedFor = Infinity;
  // Timer ids count up from 1, so a higher first id means that the page has set timers already.
  const firstId = setTimeout(() => {});
  cancel(firstId);

  let owner = /** @type {Window} */ (window);
  while (owner.frameElement) owner = owner.parent;

  /** @param {number} at */
  function requestTick(at) {
    if (at >= requestedFor || !isHidden()) return;
    requestedFor = at;
    owner.dispatchEvent(new CustomEvent("tabwarden:timer-wanted", { detail: at - now() }));
  }

  for (const name of ["setTimeout", "setInterval"]) {
    channel.wrap(window, name, (original, _self, args) => {
      const [callback, delay, ...rest] = args;
      if (typeof callback !== "function") return Reflect.apply(original, window, args);
      const ms = Math.max(delay | 0, 0);
      const every = name === "setInterval" ? Math.max(ms, 1) : undefined;
      const timer = { at: now() + ms, every, isAhead: false, run: () => Reflect.apply(callback, window, rest) };
      function onNativeTimer() {
        const hasRun = timer.isAhead && now() < timer.at;
        timer.isAhead = false;
        if (hasRun) return;
        if (every) timer.at = now() + every;
        else timers.delete(id);
        timer.run();
      }
      const id = original.call(window, onNativeTimer, ms);
      timers.set(id, timer);
      requestTick(timer.at);
      return id;
    });
  }
  for (const name of ["clearTimeout", "clearInterval"])
    channel.wrap(window, name, (original, _self, [id]) => (timers.delete(id | 0), original.call(window, id)));

  /** Each timer gets a task of its own, so that its promises settle before the next. @type {MessageChannel | undefined} */
  let tasks;
  let tickedAt = 0;

  function runFirst() {
    let first;
    for (const entry of timers) if (!first || entry[1].at < first[1].at) first = entry;
    if (!first) return;
    const [id, timer] = first;
    if (timer.at > tickedAt) return requestTick(timer.at);
    if (timer.every) Object.assign(timer, { at: Math.max(timer.at + timer.every, tickedAt + 1), isAhead: true });
    else (timers.delete(id), cancel(id));
    tasks?.port2.postMessage(null);
    timer.run();
  }

  /** Runs the due timers. Cancelling the event reports that the page set timers before this file ran. @param {Event} event */
  function tick(event) {
    if (!document.defaultView) return owner.removeEventListener("tabwarden:timer", tick);
    if (firstId > 1) event.preventDefault();
    [requestedFor, tickedAt] = [Infinity, now()];
    if (!timers.size) return;
    tasks ??= new MessageChannel();
    tasks.port1.onmessage = runFirst;
    runFirst();
  }

  owner.addEventListener("tabwarden:timer", tick);

  /** @type {Map<number, FrameRequestCallback>} */
  const frameCallbacks = new Map();
  /** @type {PageClock["renderSteps"]} */
  const renderSteps = [];
  let isFrameRequested = false;

  function requestFrame() {
    if (isFrameRequested || !isHidden()) return;
    isFrameRequested = true;
    owner.dispatchEvent(new Event("tabwarden:frame-wanted"));
  }

  channel.wrap(window, "requestAnimationFrame", (original, _self, [callback]) => {
    if (typeof callback !== "function") return original(callback);
    const id = original((/** @type {number} */ time) => (frameCallbacks.delete(id), callback(time)));
    frameCallbacks.set(id, callback);
    requestFrame();
    return id;
  });
  channel.wrap(window, "cancelAnimationFrame", (original, _self, [id]) => (frameCallbacks.delete(id), original(id)));

  /** Simulates an animation frame. Cancelling the event requests another at the slow pace. @param {Event} event */
  function render(event) {
    isFrameRequested = false;
    if (!document.defaultView) return owner.removeEventListener("tabwarden:frame", render);
    const time = now();
    for (const [id, callback] of [...frameCallbacks])
      if (frameCallbacks.delete(id)) channel?.runCallback(() => (cancelFrame(id), callback(time)));
    for (const step of renderSteps) if (step()) event.preventDefault();
  }

  owner.addEventListener("tabwarden:frame", render);
  document.addEventListener("visibilitychange", () => {
    isFrameRequested = false;
    requestFrame();
  });
  channel.clock = { owner, requestFrame, renderSteps };
})();

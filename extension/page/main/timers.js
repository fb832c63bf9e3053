// A hidden tab runs its timers once a second, or once a minute. This keeps them, for page/gate/timer-clock.js to run when
// they are due. By itself it only passes calls on to the browser.
(() => {
  /** @type {Channel | undefined} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  if (!channel?.isFirst("timers")) return;
  const cancel = clearTimeout.bind(window);
  const now = performance.now.bind(performance);
  /** Past what presence.js tells the page. */
  const isHidden = () => Reflect.get(Document.prototype, "hidden", document);

  /** By the browser's id. @type {Map<number, {at: number, every?: number, isAhead?: boolean, run: () => void}>} */
  const timers = new Map();
  let askedFor = Infinity;
  // Ids count up from 1.
  const firstId = setTimeout(() => {});
  cancel(firstId);

  // Frames share the clock of the outermost window of their origin.
  let clock = /** @type {Window} */ (window);
  while (clock.frameElement) clock = clock.parent;

  /** @param {number} at */
  function ask(at) {
    if (at >= askedFor || !isHidden()) return;
    askedFor = at;
    clock.dispatchEvent(new CustomEvent("tabwarden:timer-wanted", { detail: at - now() }));
  }

  /** @param {string} name @param {(original: any, self: any, args: any[]) => unknown} apply */
  const wrap = (name, apply) => Reflect.set(window, name, new Proxy(Reflect.get(window, name), { apply }));

  for (const name of ["setTimeout", "setInterval"]) {
    wrap(name, (original, _self, args) => {
      const [callback, delay, ...rest] = args;
      if (typeof callback !== "function") return Reflect.apply(original, window, args);
      const ms = Math.max(delay | 0, 0);
      const every = name === "setInterval" ? Math.max(ms, 1) : undefined;
      const timer = { at: now() + ms, every, isAhead: false, run: () => Reflect.apply(callback, window, rest) };
      function onBrowsersTurn() {
        const hasRun = timer.isAhead && now() < timer.at;
        timer.isAhead = false;
        if (hasRun) return;
        if (every) timer.at = now() + every;
        else timers.delete(id);
        timer.run();
      }
      const id = original.call(window, onBrowsersTurn, ms);
      timers.set(id, timer);
      ask(timer.at);
      return id;
    });
  }
  for (const name of ["clearTimeout", "clearInterval"])
    wrap(name, (original, _self, [id]) => (timers.delete(id | 0), original.call(window, id)));

  /** Each timer gets a task of its own, so that its promises settle before the next. @type {MessageChannel | undefined} */
  let tasks;
  let tickedAt = 0;

  function runFirst() {
    let first;
    for (const entry of timers) if (!first || entry[1].at < first[1].at) first = entry;
    if (!first) return;
    const [id, timer] = first;
    if (timer.at > tickedAt) return ask(timer.at);
    if (timer.every) Object.assign(timer, { at: Math.max(timer.at + timer.every, tickedAt + 1), isAhead: true });
    else (timers.delete(id), cancel(id));
    tasks?.port2.postMessage(null);
    timer.run();
  }

  /** Cancelling the event says that the page had set timers before this file came. @param {Event} event */
  function tick(event) {
    if (!document.defaultView) return clock.removeEventListener("tabwarden:timer", tick);
    if (firstId > 1) event.preventDefault();
    [askedFor, tickedAt] = [Infinity, now()];
    if (!timers.size) return;
    tasks ??= new MessageChannel();
    tasks.port1.onmessage = runFirst;
    tasks.port2.postMessage(null);
  }

  clock.addEventListener("tabwarden:timer", tick);
})();

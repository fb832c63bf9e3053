// An action is a command that simulates a person's input. It waits for its target while the page is changing, replies
// after the page has reacted, and reports what changed.
var actions = (() => {
  const MAX_FLUSHES = 3;
  const POLL_MS = 30;
  /** How long a target is awaited for changes that may never end, unless the call has its own timeout. */
  const ENDLESS_MS = 2000;
  /** The same, for the wait after an action. */
  const ENDLESS_AFTER_MS = 1000;
  const MAX_REQUESTS = 3;
  const INPUT = ["pointerdown", "mousedown", "click", "keydown", "input", "change", "drop", "paste", "wheel"];

  /** An obstacle that the page may yet remove. */
  class NotReady extends Error {
    /** @param {string} message @param {Element} [obstacle] a spinner in it shows that the page is working on it */
    constructor(message, obstacle) {
      super(message);
      this.obstacle = obstacle;
    }
  }

  /** A reason to wait, but never to refuse, such as a moving target. */
  class Moving extends NotReady {}

  /** Counts input, after which an attempt must not be repeated. */
  let inputs = 0;
  let [inputsAtStart, startedAt] = [0, 0];
  /** The innermost attempt of `until`. @type {{inputs: number, isLast: boolean, undos: (() => void)[]} | undefined} */
  let attempt;

  /** @param {Event} event */
  function onInput(event) {
    inputs++;
    const field = /** @type {HTMLInputElement} */ (event.type === "input" && effects.action() && dom.activeElement());
    if (field) activity.typed.set(field, field.value);
  }

  /** @param {Window | null} view */
  const countInputIn = (view) =>
    INPUT.forEach((type) => view?.addEventListener(type, onInput, { capture: true, passive: true }));
  countInputIn(window);

  /** Whether the current attempt can still be repeated. */
  const mayRetry = () => !!attempt && attempt.inputs === inputs && !attempt.isLast;

  /** @param {any} error */
  const mayPass = (error) => (error instanceof NotReady || error instanceof lookup.NotFound) && !("isFinal" in error);

  /**
   * Runs `work`, and again while the page is changing, if it failed before any input because its target was missing or
   * not ready. In the end it throws the last error.
   * @template T @param {Run} run @param {() => T | Promise<T>} work @returns {Promise<T>}
   */
  async function until(run, work) {
    const { until: end = 0, isExplicit } = run.wait ?? {};
    const outer = attempt;
    /** @type {ReturnType<typeof activity.watch> | undefined} */
    let look;
    for (let isLast = Date.now() >= end; ;) {
      const [own, start] = [(attempt = { inputs, isLast, undos: /** @type {(() => void)[]} */ ([]) }), Date.now()];
      /** @type {any} */
      let error;
      try {
        const result = await work();
        outer?.undos.push(...own.undos);
        return result;
      } catch (thrown) {
        error = thrown;
      } finally {
        attempt = outer;
      }
      if (inputs !== own.inputs) throw error;
      own.undos.reverse().forEach((undo) => undo());
      if (!mayPass(error)) throw error;
      const cost = Date.now() - start;
      look ??= activity.watch(run, end, isExplicit ? Infinity : ENDLESS_MS);
      // If the page leaves, the action moves to the next one, unless this page had its target.
      run.setIdle(inputs === inputsAtStart && !error.obstacle);
      const { what, isWorthWaiting, isResultDue } = await look();
      const isSpinning =
        Date.now() < end && activity.running(error.obstacle?.getAnimations({ subtree: true }) ?? []).length;
      // Work may end by starting a navigation, of which the browser tells us a moment later.
      const waits = isWorthWaiting || isSpinning || (isResultDue && error instanceof lookup.NotFound);
      if (waits) {
        await run.sleep(Math.max(POLL_MS, cost));
        if (tabClock.wake()) await run.nextTask();
      }
      run.setIdle(false);
      if (waits) continue;
      if (error instanceof Moving) isLast = true;
      else {
        if (what && end) error.message += ` The page is still changing (${what}). To wait longer, pass \`timeout\`.`;
        throw Object.assign(error, { isFinal: true });
      }
    }
  }

  /** @param {Run} run */
  async function reportRequests(run) {
    const names = await activity.requestsSince(run, startedAt);
    const requests = [...new Set(names)].slice(0, MAX_REQUESTS).map((name) => dom.truncate(name, 100));
    if (requests.length) warden.report({ kind: "pending request", requests });
  }

  /** @param {PageCommand} command @returns {PageCommand} */
  const asAction = (command) => async (args, run) => {
    [inputsAtStart, startedAt] = [inputs, Date.now()];
    const result = await effects.watchAction(run, async () => {
      changes.begin(run);
      mainWorld.tryCall("deferred.begin");
      try {
        return await until(run, () => {
          // Input that comes before the page's scripts finds no listener.
          if (!inputs && mayRetry() && activity.awaitsScripts()) throw new Moving("The page is loading.");
          return command(args, run);
        });
      } finally {
        mainWorld.tryCall("deferred.end");
        changes.end();
        activity.afterAction();
      }
    });
    if (!run.leaving && run.wait?.settleMs === undefined) await reportRequests(run);
    return result;
  };

  warden.define("actions", {
    /** Waits for what the last action set off, until the page is at rest or starts to leave. */
    finish: ({ ms }, run) =>
      effects.watchAction(run, async () => {
        const look = activity.watch(run, Date.now() + ms, ENDLESS_AFTER_MS);
        let state = await look();
        while (state.isWorthWaiting && !warden.loads().navigatingSince) {
          await run.sleep(POLL_MS);
          tabClock.wake();
          state = await look();
        }
        if (warden.loads().navigatingSince) return;
        changes.report();
        await reportRequests(run);
        if (state.what) warden.note(`The page is still changing (${state.what}). safari_wait_for waits for a result.`);
      }),
  });

  return {
    NotReady,
    Moving,
    until,
    mayRetry,
    countInputIn,

    /** Like `warden.define`, for actions. @type {Define<PageCommands, Run>} */
    define(family, members) {
      const all = Object.entries(/** @type {Record<string, PageCommand>} */ (members));
      const wrapped = Object.fromEntries(all.map(([name, command]) => [name, asAction(command)]));
      warden.define(family, /** @type {typeof members} */ (wrapped));
    },

    /**
     * Returns the first truthy value of `find` while the page is changing, or else undefined.
     * @template T @param {Run} run @param {() => T} find @returns {Promise<T | undefined>}
     */
    async poll(run, find) {
      const absent = new NotReady("");
      const found = until(run, () => find() || Promise.reject(absent));
      return found.catch((error) => (error === absent ? undefined : Promise.reject(error)));
    },

    /** Keeps the current attempt from being repeated, for input that sends no event at once. */
    commit: () => void inputs++,

    /** Registers how to undo a step, in case the action is refused before any input. @param {() => void} undo */
    onRefusal: (undo) => void attempt?.undos.push(undo),

    /** Lets the page finish its queued work, without waiting for a timer or an animation frame. @param {Run} run */
    async settle(run) {
      inputs++;
      for (let round = 0; round <= MAX_FLUSHES; round++) {
        await run.nextTask();
        const hasMoved = focusing.syncEvents();
        if (round === MAX_FLUSHES || !((await run.after(mainWorld.tryCall("deferred.flush"))) || hasMoved)) return;
      }
    },
  };
})();

// What a command sets off besides its own result: dialogs, popups, navigations. Each is mentioned in the reply.
var effects = (() => {
  /** As long as a browser lets a person's click open a popup. */
  const GESTURE_MS = 5000;
  const MAX_POPUPS = 5;
  const MAX_FLUSHES = 3;

  /**
   * @typedef {object} Action
   * @property {Run} run
   * @property {string[]} invalid why the browser would not submit a form
   * @property {boolean} [hasSubmitted]
   * @property {boolean} [mayLeave] the answer to the page's leave guard
   */

  /** @type {Action | undefined} */
  let action;
  let running = 0;
  let gesture = { until: 0, popups: 0 };
  let hasActed = false;

  /** A page that runs no scripts has no hooks, and needs none. @param {string} name @param {unknown} [args] @param {Element} [element] */
  const tell = (name, args, element) => mainWorld.call(name, args, element).catch(() => undefined);

  /** Between commands a page is ours only in an agent's own tab, and only while no person is at it. */
  const isOurs = () => running > 0 || (warden.isAgentsTab() && !relay.isPersonHere());

  /** Answers the hooks' question, if the page is ours. @param {string} question @param {(details: any) => unknown} answer */
  function answering(question, answer) {
    mainWorld.on(question, (details) => {
      const reply = isOurs() && answer(details);
      if (reply) tell("hooks.answer", reply);
    });
  }

  /**
   * Browsers ask "Leave this page?" only on a page that has had real input, in a dialog that no script can answer.
   * So the guard is asked here, ahead of the browser.
   */
  function mayLeave() {
    if (!action || !navigator.userActivation?.hasBeenActive) return true;
    if (action.mayLeave === undefined) {
      const event = document.createEvent("BeforeUnloadEvent");
      event.initEvent("beforeunload", false, true);
      const objects = !window.dispatchEvent(event) || !!event.returnValue;
      action.mayLeave = !objects || window.dispatchEvent(new Event("tabwarden:leave-asked", { cancelable: true }));
      if (action.mayLeave) warden.dropLeaveGuards();
    }
    return action.mayLeave;
  }

  /** For any command that runs the page's code. @template T @param {() => Promise<T>} work */
  async function during(work) {
    if (window.length) tell("hooks.cover");
    if (window.length || !hasActed) tell("dialogs.begin");
    hasActed = true;
    running++;
    gesture = { until: Infinity, popups: 0 };
    try {
      return await work();
    } finally {
      running--;
      gesture.until = Date.now() + GESTURE_MS;
    }
  }

  /** Lets the page finish what it has queued, without waiting for a timer or a frame. @param {Run} run */
  async function settle(run) {
    for (let round = 0; round <= MAX_FLUSHES; round++) {
      await run.nextTask();
      const hasMoved = focusing.catchUp();
      if (round === MAX_FLUSHES || !((await run.after(tell("deferred.flush"))) || hasMoved)) return;
    }
  }

  /** For a command that stands for a person's input. @param {PageCommand} command @returns {PageCommand} */
  const watched = (command) => (args, run) =>
    during(async () => {
      const own = (action = { run, invalid: [] });
      tell("deferred.begin");
      destinations.begin();
      try {
        return await command(args, run);
      } finally {
        tell("deferred.end");
        destinations.finish(run);
        if (own.invalid.length) warden.note(`The form was not submitted: ${own.invalid.slice(0, 5).join("; ")}`);
        if (action === own) action = undefined;
      }
    });

  warden.define("effects", {
    arm({ accept, text, times = 1 }) {
      const answer = { id: String(Math.random()), accept, text, times };
      tell("dialogs.arm", answer);
      warden.emit("answer set", { answer });
    },
  });

  return {
    tell,
    answering,
    during,
    settle,
    mayLeave,
    action: () => action,
    isRunning: () => running > 0,

    /** As `warden.define`, for commands that act. @type {Define<PageCommands, Run>} */
    define(family, members) {
      const all = Object.entries(/** @type {Record<string, PageCommand>} */ (members));
      warden.define(
        family,
        /** @type {typeof members} */ (Object.fromEntries(all.map(([name, each]) => [name, watched(each)]))),
      );
    },

    /** Whether what happens now comes of a command. */
    isAgentsDoing: () => isOurs() && Date.now() < gesture.until,

    hasRoomForPopup: () => gesture.popups < MAX_POPUPS,

    /** Counts a popup, and returns whether it is within the limit. */
    admitPopup() {
      if (++gesture.popups === MAX_POPUPS + 1)
        warden.note(`Popups past ${MAX_POPUPS} for one action were not taken up.`);
      return gesture.popups <= MAX_POPUPS;
    },
  };
})();

// Keeps a hidden tab running while an agent works in it. Browsers throttle such a tab's timers and stop its animation
// frames. main/clock.js queues those callbacks, and this file tells it when to run them, timed by the background.
var tabClock = /** @type {ReturnType<typeof createClock>} */ (/** @type {any} */ (globalThis).tabClock);
// An element with the id "tabClock" is a global too.
if (typeof tabClock?.wake !== "function") tabClock = createClock();

function createClock() {
  /** How long animation frames and timers go on after a command, so that the page works while its agent thinks. */
  const [RENDER_FOR_MS, TIMERS_FOR_MS] = [30_000, 120_000];
  const FRAME_MS = 16;
  /** The pace for endless animations, and for observers while nothing else happens. */
  const SLOW_FRAME_MS = 250;
  const QUICK_FRAMES_IN_A_ROW = 30;
  const MIN_DELAY_MS = 10;
  const CHECK_MS = 1000;
  /** Two short timers in a row take longer than this only when they are throttled. */
  const THROTTLED_MS = 150;

  const isHiddenAgentTab = () => document.hidden && warden.isAgentsTab();

  /** A timeout that keeps the earliest time that it is set to. @param {() => void} callback */
  function createAlarm(callback) {
    /** @type {{at: number} | undefined} */
    let next;
    return {
      clear: () => (next = undefined),
      /** @param {number} ms */
      set(ms) {
        const own = { at: Date.now() + ms };
        // A long overdue alarm was lost with the port to the background.
        if (next && next.at <= own.at + MIN_DELAY_MS && next.at > Date.now() - SLOW_FRAME_MS) return;
        next = own;
        warden.sleep(ms).then(() => next === own && ((next = undefined), callback()));
      },
    };
  }

  const frameAlarm = createAlarm(() => document.hidden && render());
  // The page may have requested an animation frame before this file was injected.
  let isFrameRequested = true;
  /** Whether observers or animations need more animation frames. */
  let isWatching = false;
  let framesInARow = 0;
  let renderUntil = 0;

  function render() {
    frameAlarm.clear();
    isFrameRequested = false;
    isWatching = !dispatchEvent(new Event("tabwarden:frame", { cancelable: true }));
    if (animations.advance()) isWatching = true;
    framesInARow = isFrameRequested ? framesInARow + 1 : 0;
    scheduleFrame();
  }

  function scheduleFrame() {
    if (!renderUntil || !isHiddenAgentTab()) return;
    if (!warden.isBusy() && !((isFrameRequested || isWatching) && Date.now() < renderUntil)) return;
    frameAlarm.set(isFrameRequested && framesInARow < QUICK_FRAMES_IN_A_ROW ? FRAME_MS : SLOW_FRAME_MS);
  }

  addEventListener("tabwarden:frame-wanted", () => {
    isFrameRequested = true;
    scheduleFrame();
  });

  const timerAlarm = createAlarm(() => (runTimers(), checkThrottling()));
  let [timersUntil, timersRanAt, checkedAt, reportedAt] = [0, 0, 0, 0];
  let timerDueAt = Infinity;
  let isThrottled = true;
  /** Whether the page set timers before main/clock.js was injected. Only the background can unthrottle those. */
  let hasMissedTimers = false;

  function reportMissedTimers() {
    reportedAt = Date.now();
    warden.emit("timers missed", { ms: TIMERS_FOR_MS });
  }

  /** A browser that was launched for agents throttles nothing, and then a slow pace is enough. */
  async function checkThrottling() {
    if (Date.now() < checkedAt + CHECK_MS) return;
    checkedAt = Date.now();
    const native = new Promise((resolve) => setTimeout(() => setTimeout(resolve, MIN_DELAY_MS, true), MIN_DELAY_MS));
    isThrottled = !(await Promise.race([native, warden.sleep(THROTTLED_MS)]));
    if (isThrottled && hasMissedTimers) reportMissedTimers();
  }

  function runTimers() {
    timerAlarm.clear();
    [timersRanAt, timerDueAt] = [Date.now(), Infinity];
    hasMissedTimers = !dispatchEvent(new Event("tabwarden:timer", { cancelable: true }));
  }

  addEventListener("tabwarden:timer-wanted", (event) => {
    if (!timersUntil || !isHiddenAgentTab() || (!warden.isBusy() && Date.now() > timersUntil)) return;
    const ms = Math.ceil(Number(/** @type {CustomEvent} */ (event).detail) || 0);
    timerDueAt = Math.min(timerDueAt, Date.now() + ms);
    timerAlarm.set(Math.min(Math.max(ms, isThrottled ? MIN_DELAY_MS : CHECK_MS), TIMERS_FOR_MS));
  });

  return {
    /** Keeps timers and animation frames going for a while. Returns whether the page had any to catch up on. */
    wake() {
      if (!warden.isAgentsTab()) return false;
      timersUntil = Date.now() + TIMERS_FOR_MS;
      if (reportedAt && Date.now() > reportedAt + CHECK_MS) reportMissedTimers();
      if (!document.hidden) return false;
      // A busy page would take our command before a timer that was due earlier.
      const isTimerDue = Date.now() >= timerDueAt;
      if (isTimerDue || Date.now() >= timersRanAt + CHECK_MS) {
        runTimers();
        if (hasMissedTimers) checkThrottling();
      }
      const isOverdue = isFrameRequested || Date.now() > renderUntil;
      [renderUntil, framesInARow] = [Date.now() + RENDER_FOR_MS, 0];
      if (isOverdue) render();
      const hasMoved = isOverdue || animations.advance();
      isWatching ||= hasMoved;
      scheduleFrame();
      return hasMoved || isTimerDue;
    },

    /** Renders once after a burst of commands, since no event reports an animation that a command has started. */
    onIdle() {
      if (isHiddenAgentTab() && Date.now() < renderUntil) render();
    },
  };
}

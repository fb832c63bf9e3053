// Calls for the frames of page/main/animation-frames.js while an agent is at work in a hidden tab of its own.
var frameClock = /** @type {ReturnType<typeof createFrameClock>} */ (/** @type {any} */ (globalThis).frameClock);
frameClock ??= createFrameClock();

function createFrameClock() {
  /** A page goes on loading while its agent thinks. */
  const LINGER_MS = 30_000;
  const FRAME_MS = 16;
  /** For an endless animation, and for observers while nothing else happens. */
  const SLOW_FRAME_MS = 250;
  const QUICK_FRAMES_IN_A_ROW = 30;

  // The page may have asked before this file came.
  let isWanted = true;
  let isWatching = false;
  let inARow = 0;
  let awakeUntil = 0;
  /** @type {{at: number} | undefined} */
  let next;

  function draw() {
    [isWanted, next] = [false, undefined];
    isWatching = !dispatchEvent(new Event("tabwarden:frame", { cancelable: true }));
    if (animations.advance()) isWatching = true;
    inARow = isWanted ? inARow + 1 : 0;
    plan();
  }

  function plan() {
    if (!awakeUntil || !document.hidden || !warden.isAgentsTab()) return;
    if (!warden.isBusy() && !((isWanted || isWatching) && Date.now() < awakeUntil)) return;
    const ms = isWanted && inARow < QUICK_FRAMES_IN_A_ROW ? FRAME_MS : SLOW_FRAME_MS;
    const own = { at: Date.now() + ms };
    // One that is long overdue was lost with the link to the background.
    if (next && next.at <= own.at && next.at > Date.now() - SLOW_FRAME_MS) return;
    next = own;
    warden.sleep(ms).then(() => next === own && (document.hidden ? draw() : (next = undefined)));
  }

  addEventListener("tabwarden:frame-wanted", () => {
    isWanted = true;
    plan();
  });

  return {
    /** Keeps frames coming for a while. Returns whether the page had something to catch up on. */
    wake() {
      if (typeof timerClock === "object") timerClock.wake?.();
      if (!document.hidden || !warden.isAgentsTab()) return false;
      const isOwed = isWanted || Date.now() > awakeUntil;
      [awakeUntil, inARow] = [Date.now() + LINGER_MS, 0];
      if (isOwed) draw();
      const hasMoved = isOwed || animations.advance();
      isWatching ||= hasMoved;
      plan();
      return hasMoved;
    },

    /** No event tells of an animation that a command has started, so this comes a moment after the last of a burst. */
    afterLull() {
      if (document.hidden && warden.isAgentsTab() && Date.now() < awakeUntil) draw();
    },
  };
}

// Calls for the timers of page/main/timers.js while an agent is at work in a hidden tab of its own.
var timerClock = /** @type {ReturnType<typeof createTimerClock>} */ (/** @type {any} */ (globalThis).timerClock);
// An element with the id "timerClock" is a global too.
if (typeof timerClock?.wake !== "function") timerClock = createTimerClock();

function createTimerClock() {
  /** A page goes on while its agent thinks, and does not use the processor for nobody after that. */
  const LINGER_MS = 120_000;
  const LEAST_MS = 10;
  const CHECK_MS = 1000;
  /** Two short timers in a row take longer than this only where they are throttled. */
  const PROMPT_MS = 150;

  let awakeUntil = 0;
  let tickedAt = 0;
  let checkedAt = 0;
  let isThrottled = true;
  let hasMissed = false;
  /** When the background was last asked to see to the timers that are out of our reach. */
  let pleadedAt = 0;
  /** @type {{at: number} | undefined} */
  let next;

  function plead() {
    pleadedAt = Date.now();
    warden.emit("timers missed", { ms: LINGER_MS });
  }

  /** A browser that was launched for agents throttles nothing, and needs no help. */
  async function check() {
    if (Date.now() < checkedAt + CHECK_MS) return;
    checkedAt = Date.now();
    const own = new Promise((resolve) => setTimeout(() => setTimeout(resolve, LEAST_MS, true), LEAST_MS));
    isThrottled = !(await Promise.race([own, warden.sleep(PROMPT_MS)]));
    if (isThrottled && hasMissed) plead();
  }

  function tick() {
    [next, tickedAt] = [undefined, Date.now()];
    hasMissed = !dispatchEvent(new Event("tabwarden:timer", { cancelable: true }));
  }

  /** @param {number} ms */
  function plan(ms) {
    if (!awakeUntil || !document.hidden || !warden.isAgentsTab()) return;
    if (!warden.isBusy() && Date.now() > awakeUntil) return;
    const wait = Math.min(Math.max(Math.ceil(ms), isThrottled ? LEAST_MS : CHECK_MS), LINGER_MS);
    const own = { at: Date.now() + wait };
    if (next && next.at <= own.at + LEAST_MS) return;
    next = own;
    warden.sleep(wait).then(() => (next === own ? (tick(), check()) : undefined));
  }

  addEventListener("tabwarden:timer-wanted", (event) => plan(Number(/** @type {CustomEvent} */ (event).detail) || 0));

  return {
    /** Keeps the timers going for a while. */
    wake() {
      if (!warden.isAgentsTab()) return;
      awakeUntil = Date.now() + LINGER_MS;
      if (pleadedAt && Date.now() > pleadedAt + CHECK_MS) plead();
      // A tick that was planned may have been lost with the link to the background.
      if (!document.hidden || Date.now() < tickedAt + CHECK_MS) return;
      tick();
      if (hasMissed) check();
    },
  };
}
undefined; // WebKit can't pass the value of the last statement on.

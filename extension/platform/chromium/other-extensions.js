// While a page holds another extension's frame, such as a password manager's menu, Chromium bars our debugger from
// the tab. So such frames are emptied for as long as a tool needs the debugger.
import { scriptsOf } from "../../page/bundles.js";
import { wasDismissed } from "./debugger.js";
import { messageOf } from "../../lib/errors.js";
import { sleep } from "../../lib/time.js";

const MAX_TRIES = 4;
const ANSWER_MS = 3000;
/** No event says when the browser has let go of a frame's old document. */
const RETRY_MS = 100;
/** Commands come in bursts. */
const LINGER_MS = 2000;
const OUT_OF_REACH =
  "Another extension, such as a password manager, has a frame in this page, so the browser bars screenshots, PDFs, " +
  "resizing and trusted input. If it is in a frame of another origin, take a snapshot of that `frame` and try again. " +
  "Otherwise have the user turn that extension off for this site. All other tools work.";

/** @typedef {import("../../background/tabs/held-tabs.js").HeldTab} HeldTab */

/** Of the tabs that have frames set aside, the timer that puts them back. @type {WeakMap<HeldTab, number>} */
const timers = new WeakMap();

/** @param {unknown} error */
const isBarred = (error) => /different extension/i.test(messageOf(error));

/** Whether the debugger left while the command was on its way, which may have run. @param {unknown} error */
export const wasCutOff = (error) => /detached while/i.test(messageOf(error));

/** @param {unknown} error */
export const isLost = (error) => isBarred(error) || wasCutOff(error) || /not attached/i.test(messageOf(error));

/** Asks the documents that the agent has entered. @param {HeldTab} tab @param {"extensionFrames.setAside" | "extensionFrames.putBack"} name */
function askAll(tab, name) {
  const command = { deadline: Date.now() + ANSWER_MS, signal: AbortSignal.timeout(ANSWER_MS) };
  const entered = [...tab.documents.values()].filter(({ frameId, origin }) => frameId || origin === tab.wantedOrigin);
  // One that has left has taken its frames with it.
  return Promise.allSettled(
    entered.map(async (link) => {
      await link.load(scriptsOf("dom"));
      await link.ask({ name, args: {}, expected: { origin: link.origin, sandboxed: link.sandboxed } }, command);
    }),
  );
}

/** A size lasts only while the debugger stays. @param {HeldTab} tab */
export function putBackSoon(tab) {
  if (!timers.has(tab)) return;
  clearTimeout(timers.get(tab));
  const putBack = () => tab.stored.sizedFor || (timers.delete(tab), askAll(tab, "extensionFrames.putBack"));
  timers.set(tab, setTimeout(putBack, LINGER_MS));
}

/** Runs work that needs the debugger, and does no harm if it runs again. @template T @param {HeldTab} tab @param {() => Promise<T>} work */
export async function pastNeighbours(tab, work) {
  for (let tries = 1; ; tries++) {
    clearTimeout(timers.get(tab));
    try {
      return await work();
    } catch (error) {
      if (tries === MAX_TRIES && isBarred(error)) throw new Error(OUT_OF_REACH, { cause: error });
      if (tries === MAX_TRIES || !isLost(error) || (wasDismissed(tab) && !isBarred(error))) throw error;
      if (!timers.has(tab)) timers.set(tab, 0);
      await askAll(tab, "extensionFrames.setAside");
      await sleep(RETRY_MS * (tries - 1));
    } finally {
      putBackSoon(tab);
    }
  }
}

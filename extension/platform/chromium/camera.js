// Screenshots through the debugger, which works on a background tab.
import { messageOf } from "../../lib/errors.js";
import { QUALITY } from "../../lib/images.js";
import { unlessAborted, within } from "../../lib/time.js";
import { retryUntilPainted } from "../first-paint.js";
import { withEmulatedFocus, withScreencast } from "./background-rendering.js";
import { isAttached, sendCommand, wasDismissed } from "./debugger.js";
import { withDebuggerAccess } from "./other-extensions.js";
import { nudge } from "./sizer.js";

/** After this long, a screenshot counts as stuck. That of a large area takes seconds. */
const STUCK_MS = { viewport: 1000, area: 5000 };

/** With `CDPScreenshotNewSurface`, Chromium gives this error until a document is painted. @param {unknown} error */
const isUnpainted = (error) => /Unable to capture/.test(messageOf(error));

/** @param {{tab: HeldTab, signal: AbortSignal}} page @param {object} [options] @returns {Promise<string>} */
function shoot(page, options) {
  const settings = { format: "jpeg", quality: QUALITY, optimizeForSpeed: true, ...options };
  const take = async () => (await sendCommand(page.tab, "Page.captureScreenshot", settings)).data;
  return withScreencast(page, () => retryUntilPainted(take, isUnpainted));
}

/**
 * A screenshot of a hidden tab sometimes hangs until the tab is shown or resized, so this resizes it and takes another.
 * @param {Page} page @param {number} stuckMs @param {object} [options]
 */
async function shootUntilTaken(page, stuckMs, options) {
  // The wait doubles, so that a page that is only slow can finish.
  for (let ms = stuckMs; ; ms *= 2) {
    const shot = shoot(page, options);
    const picture = await within(ms, shot);
    if (picture) return picture;
    await nudge(page.tab, within(ms, shot));
  }
}

/** @type {import("../common.js").Camera} */
export const camera = {
  around: (page, work) => withDebuggerAccess(page.tab, work),

  // Chromium slows a page to one frame a second while nothing displays its frames. The screencast does.
  whileRendering: (page, work) => withEmulatedFocus(page, () => withScreencast(page, work)),

  viewport: (page) => shootUntilTaken(page, STUCK_MS.viewport),

  async preview(page) {
    if (!isAttached(page.tab) && (page.tab.stored.shared || wasDismissed(page.tab)))
      throw new Error("A picture would put the debugger's notice on the user's own window.");
    return shoot(page);
  },

  async area(page, { whole, density }, { x, y, width, height }, scale) {
    // The debugger measures in pixels that the user's zoom has enlarged.
    const { zoom = 1 } = (await sendCommand(page.tab, "Page.getLayoutMetrics")).cssVisualViewport;
    const clip = { x: (x - whole.x) * zoom, y: y * zoom, width: width * zoom, height: height * zoom };
    const options = { clip: { ...clip, scale: scale / density }, captureBeyondViewport: true };
    return shootUntilTaken(page, STUCK_MS.area, options);
  },

  print: async ({ tab, signal }) =>
    (await unlessAborted(signal, sendCommand(tab, "Page.printToPDF", { printBackground: true }))).data,
};

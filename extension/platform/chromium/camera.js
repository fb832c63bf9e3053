// Pictures through the debugger, which reaches a background tab where it is.
import { devtools } from "./debugger.js";
import { messageOf } from "../../lib/errors.js";
import { oncePainted } from "../first-paint.js";
import { pastNeighbours } from "./other-extensions.js";
import { QUALITY } from "../../lib/images.js";
import { unlessAborted, within } from "../../lib/time.js";
import { whilePainting } from "./background-rendering.js";
import { nudge } from "./sizer.js";

const STUCK_MS = 1000;

/** How Chromium's newer way, `CDPScreenshotNewSurface`, fails until a document is painted. @param {unknown} error */
const isUnpainted = (error) => /Unable to capture/.test(messageOf(error));

/** @param {import("../../background/documents/page.js").Page} page @param {object} [options] @returns {Promise<string>} */
function shoot(page, options) {
  const settings = { format: "jpeg", quality: QUALITY, optimizeForSpeed: true, ...options };
  const capture = async () => (await devtools(page.tab, "Page.captureScreenshot", settings)).data;
  return whilePainting(page, () => oncePainted(capture, isUnpainted));
}

/**
 * Now and then the picture of a hidden tab with frames never comes, until the tab is shown or changes its size.
 * A picture of an area changes the size by itself.
 * @param {import("../../background/documents/page.js").Page} page
 */
async function shootViewport(page) {
  // The wait grows, so that a page that is merely slow gets its turn.
  for (let ms = STUCK_MS; ; ms *= 2) {
    const shot = shoot(page);
    const picture = await within(ms, shot);
    if (picture) return picture;
    await nudge(page.tab, within(ms, shot));
  }
}

/** @type {import("../../background/features/screenshots/index.js").Camera} */
export const camera = {
  around: (page, work) => pastNeighbours(page.tab, work),

  viewport: shootViewport,

  async area(page, { whole, density }, { x, y, width, height }, scale) {
    // The debugger measures in pixels that the user's zoom has enlarged.
    const { zoom = 1 } = (await devtools(page.tab, "Page.getLayoutMetrics")).cssVisualViewport;
    const clip = { x: (x - whole.x) * zoom, y: y * zoom, width: width * zoom, height: height * zoom };
    return shoot(page, { clip: { ...clip, scale: scale / density }, captureBeyondViewport: true });
  },

  print: async ({ tab, signal }) =>
    (await unlessAborted(signal, devtools(tab, "Page.printToPDF", { printBackground: true }))).data,
};

// Pictures through the debugger, which reaches a background tab where it is.
import { devtools } from "../background/debugger.js";
import { QUALITY } from "../background/pictures.js";
import { unlessAborted } from "../background/time.js";
import { whilePainting } from "../background/waking.js";

/** @param {import("../background/page.js").Page} page @param {object} [options] @returns {Promise<string>} */
function shoot(page, options) {
  const settings = { format: "jpeg", quality: QUALITY, optimizeForSpeed: true, ...options };
  return whilePainting(page, async () => (await devtools(page.tab, "Page.captureScreenshot", settings)).data);
}

/** @type {import("../background/capture.js").Camera} */
export const camera = {
  viewport: (page) => shoot(page),

  async area(page, { whole, density }, { x, y, width, height }, scale) {
    // The debugger measures in pixels that the user's zoom has enlarged.
    const { zoom = 1 } = (await devtools(page.tab, "Page.getLayoutMetrics")).cssVisualViewport;
    const clip = { x: (x - whole.x) * zoom, y: y * zoom, width: width * zoom, height: height * zoom };
    return shoot(page, { clip: { ...clip, scale: scale / density }, captureBeyondViewport: true });
  },

  print: async ({ tab, signal }) =>
    (await unlessAborted(signal, devtools(tab, "Page.printToPDF", { printBackground: true }))).data,
};

// Safari only captures what a window shows. So our tab comes to the front of its window for a moment, and a
// picture counts only if it was there throughout. The window itself is never focused.
import { oncePainted } from "../first-paint.js";
import { inFront } from "../foreground.js";
import { QUALITY, blankSheet, encode, fromDataUrl, place } from "../../lib/images.js";
import { unlessAborted } from "../../lib/time.js";
import { api } from "../api.js";

/** @typedef {import("../../background/documents/page.js").Page} Page */

/** How to take a picture, for each tab that is in front. @type {Map<object, () => Promise<string>>} */
const shutters = new Map();

/** @type {WeakSet<Page>} */
const warned = new WeakSet();

/** @param {Page} page */
function warnOfStalePicture(page) {
  if (!warned.has(page))
    page.tab.note("The tab's window is covered, minimised or busy, so the picture may be out of date.");
  warned.add(page);
}

/** @param {import("../foreground.js").Front} front */
async function capture({ windowId, isUndisturbed }) {
  const url = await api.tabs.captureVisibleTab(windowId, { format: "jpeg", quality: QUALITY });
  if (await isUndisturbed()) return fromDataUrl(url);
  throw new Error("The user switched tabs during the screenshot, so it was dropped. Try again.");
}

/** @template T @param {Page} page @param {() => Promise<T>} work */
const withShutter = (page, work) =>
  inFront(page, async (front) => {
    if (!(await page.call("view.painted"))) warnOfStalePicture(page);
    shutters.set(page.tab, () => unlessAborted(page.signal, capture(front)));
    return work().finally(() => shutters.delete(page.tab));
  });

/** @param {Page} page */
const shoot = ({ tab }) => /** @type {() => Promise<string>} */ (shutters.get(tab))();

/** @type {import("../../background/features/screenshots/index.js").Camera} */
export const camera = {
  // Measuring too, since a tab takes its window's size only as it comes to the front.
  around: withShutter,

  async viewport(page) {
    if (!(await page.call("view.painted"))) warnOfStalePicture(page);
    return shoot(page);
  },

  // Such a tab can't say when it is painted, and Safari's words for a picture that comes too early are not known.
  closedViewer: (tab, signal) =>
    inFront({ tab, signal }, (front) =>
      oncePainted(
        () => unlessAborted(signal, capture(front)),
        () => !signal.aborted && front.isUndisturbed(),
      ),
    ),

  async area(page, view, area, scale) {
    const sheet = blankSheet(area.width * scale, area.height * scale);
    // The last tile overlaps the one before it, and must not cover the first's fixed elements.
    sheet.globalCompositeOperation = "destination-over";
    const [across, down] = [Math.floor(view.shown.width), Math.floor(view.shown.height)];
    let tiles = 0;
    try {
      for (let y = area.y; y < area.y + Math.max(area.height - 1, 1); y += down) {
        for (let x = area.x; x < area.x + Math.max(area.width - 1, 1); x += across) {
          const { isPainted, shown } = await page.call("view.scroll", { x, y, hideFixed: ++tiles === 2 });
          if (!isPainted) warnOfStalePicture(page);
          await place(sheet, area, await shoot(page), { ...view, shown });
        }
      }
    } finally {
      await page.tidy("view.restore");
    }
    return encode(sheet);
  },
};

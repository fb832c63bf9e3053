// Safari only captures what a window shows. So our tab comes to the front of its window for a moment, and a
// picture counts only if it was there throughout. The window itself is never focused.
import { QUALITY, blankSheet, encode, fromDataUrl, place } from "../background/pictures.js";
import { unlessAborted } from "../background/time.js";
import { api } from "./api.js";

/** @typedef {import("../background/page.js").Page} Page */

/** The end of each window's queue. @type {Map<number, Promise<unknown>>} */
const queues = new Map();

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

/** @param {number} windowId */
const frontTabOf = async (windowId) => (await api.tabs.query({ windowId, active: true }))[0]?.id;

/**
 * @template T @param {Page} page @param {() => Promise<T>} work
 * @returns {Promise<T>}
 */
async function inFront(page, work) {
  const { windowId } = await api.tabs.get(page.tab.browserId);
  const start = () => borrowWindow(page, windowId, work);
  const turn = (queues.get(windowId) ?? Promise.resolve()).then(start, start);
  queues.set(windowId, turn);
  return turn.finally(() => queues.get(windowId) === turn && queues.delete(windowId));
}

/** @template T @param {Page} page @param {number} windowId @param {() => Promise<T>} work */
async function borrowWindow(page, windowId, work) {
  const [ours, signal] = [page.tab.browserId, page.signal];
  signal.throwIfAborted();
  const users = await unlessAborted(signal, frontTabOf(windowId));
  let isOursSeen = users === ours;
  let wasDisplaced = false;
  /** @param {{tabId: number, windowId: number}} activation */
  const watch = (activation) => {
    if (activation.windowId !== windowId) return;
    // One that comes before ours is left over from the last turn.
    if (activation.tabId === ours) isOursSeen = true;
    else wasDisplaced ||= isOursSeen;
  };

  async function capture() {
    const url = await api.tabs.captureVisibleTab(windowId, { format: "jpeg", quality: QUALITY });
    if ((await frontTabOf(windowId)) === ours && !wasDisplaced) return fromDataUrl(url);
    throw new Error("The user switched tabs during the screenshot, so it was dropped. Try again.");
  }

  api.tabs.onActivated.addListener(watch);
  try {
    if (users !== ours) await api.tabs.update(ours, { active: true });
    if (!(await page.call("view.painted"))) warnOfStalePicture(page);
    shutters.set(page.tab, () => unlessAborted(signal, capture()));
    return await work();
  } finally {
    shutters.delete(page.tab);
    api.tabs.onActivated.removeListener(watch);
    await giveBack(page, windowId, users);
  }
}

/** Unless the user has chosen another tab meanwhile. @param {Page} page @param {number} windowId @param {number} [users] */
async function giveBack({ tab }, windowId, users) {
  if (users === undefined || users === tab.browserId) return;
  const front = await frontTabOf(windowId);
  // If ours has closed, the browser has picked its neighbour.
  const isOursOpen = await api.tabs.get(tab.browserId).then(Boolean, () => false);
  if (front !== tab.browserId && isOursOpen) return;
  await api.tabs.update(users, { active: true }).catch(() => tab.note("The user's tab has closed meanwhile."));
}

/** @param {Page} page */
const shoot = ({ tab }) => /** @type {() => Promise<string>} */ (shutters.get(tab))();

/** @type {import("../background/capture.js").Camera} */
export const camera = {
  // Measuring too, since a tab takes its window's size only as it comes to the front.
  around: inFront,

  async viewport(page) {
    if (!(await page.call("view.painted"))) warnOfStalePicture(page);
    return shoot(page);
  },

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

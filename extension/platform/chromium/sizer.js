// The debugger sizes a tab alone, and leaves its window as it is.
import { devtools } from "./debugger.js";
import { messageOf } from "../../lib/errors.js";
import { ifHeld } from "../../background/loading/browser-events.js";
import { isLost, pastNeighbours, putBackSoon } from "./other-extensions.js";
import { whileAsIfInFront } from "./background-rendering.js";
import { api } from "../api.js";

const MAX_RESTORES = 20;
const NO_SIZE = { width: 0, height: 0, deviceScaleFactor: 1, mobile: false, dontSetVisibleSize: true };

/** @typedef {import("../../background/tabs/held-tabs.js").HeldTab} HeldTab */

/** Detaching clears the size too. @param {HeldTab} tab @param {string} method @param {Record<string, unknown>} [params] */
const ifAttached = ({ browserId: tabId }, method, params) =>
  api.debugger.sendCommand({ tabId }, method, params).catch((error) => {
    if (!isLost(error)) throw error;
  });

/** @type {WeakMap<HeldTab, {metrics: Record<string, unknown>, restores: number}>} */
const sizes = new WeakMap();

/** @param {HeldTab} tab @param {Record<string, unknown>} metrics */
const apply = (tab, metrics) => pastNeighbours(tab, () => devtools(tab, "Emulation.setDeviceMetricsOverride", metrics));

/** @param {HeldTab} tab */
function clear(tab) {
  sizes.delete(tab);
  putBackSoon(tab);
  return ifAttached(tab, "Emulation.clearDeviceMetricsOverride");
}

/** Another extension's frame has cost us the debugger, and the size with it. @param {HeldTab} tab */
async function restore(tab) {
  const size = sizes.get(tab);
  if (!size) return;
  try {
    if (++size.restores > MAX_RESTORES) throw new Error("Another extension keeps adding its frame.");
    await apply(tab, size.metrics);
    if (!sizes.has(tab)) await clear(tab);
  } catch (error) {
    tab.store({ sizedFor: undefined });
    tab.note(`The tab's size is back to normal. ${messageOf(error)}`);
    await clear(tab).catch(() => {}); // The tab has closed.
  }
}

/** Has the tab's surface a pixel taller until `until` settles. @param {HeldTab} tab @param {Promise<unknown>} until */
export async function nudge(tab, until) {
  const { width = 0, height = 0 } = await api.tabs.get(tab.browserId);
  await apply(tab, { width, height: height + 1, deviceScaleFactor: 0, mobile: false });
  try {
    await until;
  } finally {
    await ifAttached(tab, "Emulation.clearDeviceMetricsOverride");
    const size = sizes.get(tab);
    if (size) await apply(tab, size.metrics);
  }
}

api.debugger.onDetach.addListener(({ tabId }, reason) => tabId && reason === "target_closed" && ifHeld(tabId, restore));

/** @type {import("../../background/features/viewport/index.js").Sizer} */
export const sizer = {
  set: (page, { width, height, density = 0, mobile = false }) =>
    whileAsIfInFront(page, async () => {
      // The user's zoom would shrink it, except on a phone.
      const zoom = mobile ? 1 : await api.tabs.getZoom(page.tab.browserId);
      const size = { width: Math.round(width * zoom), height: Math.round(height * zoom) };
      const metrics = { ...size, deviceScaleFactor: density, mobile, dontSetVisibleSize: true };
      await apply(page.tab, metrics);
      sizes.set(page.tab, { metrics, restores: 0 });
      await page.call("view.painted");
      // A phone lays out a page without a viewport tag wider than its screen.
      return page.call("inspect.size", mobile ? {} : { wanted: [width, height] });
    }),

  clear,

  // The browser passes on only what it takes for a change.
  refresh: (tab) => Promise.all([ifAttached(tab, "Emulation.setDeviceMetricsOverride", NO_SIZE), clear(tab)]),
};

// Sets a tab's size through the debugger, which leaves its window unchanged.
import { messageOf } from "../../lib/errors.js";
import { api } from "../api.js";
import { withEmulatedFocus } from "./background-rendering.js";
import { debuggerDetached, debuggerStateOf, sendCommand } from "./debugger.js";
import { isLost, restoreFramesSoon, withDebuggerAccess } from "./other-extensions.js";

const MAX_RESTORES = 20;
const NO_SIZE = { width: 0, height: 0, deviceScaleFactor: 1, mobile: false, dontSetVisibleSize: true };

/**
 * Sends a command only if the debugger is attached, since detaching clears the size too.
 * @param {HeldTab} tab @param {string} method @param {Record<string, unknown>} [params]
 */
const ifAttached = ({ browserId: tabId }, method, params) =>
  api.debugger.sendCommand({ tabId }, method, params).catch((error) => {
    if (!isLost(error)) throw error;
  });

/** @param {HeldTab} tab @param {Record<string, unknown>} metrics */
const apply = (tab, metrics) =>
  withDebuggerAccess(tab, () => sendCommand(tab, "Emulation.setDeviceMetricsOverride", metrics));

/** @param {HeldTab} tab */
function clear(tab) {
  debuggerStateOf(tab).size = undefined;
  restoreFramesSoon(tab);
  return ifAttached(tab, "Emulation.clearDeviceMetricsOverride");
}

/** Sets the size again after another extension's frame has detached the debugger. @param {HeldTab} tab */
async function restore(tab) {
  const size = debuggerStateOf(tab).size;
  if (!size) return;
  try {
    if (++size.restores > MAX_RESTORES) throw new Error("Another extension keeps adding its frame.");
    await apply(tab, size.metrics);
    if (!debuggerStateOf(tab).size) await clear(tab);
  } catch (error) {
    tab.store({ sizedFor: undefined });
    tab.note(`The tab's size is back to normal. ${messageOf(error)}`);
    await clear(tab).catch(() => {}); // The tab has closed.
  }
}

/** Makes the tab one pixel taller until `until` settles. @param {HeldTab} tab @param {Promise<unknown>} until */
export async function nudge(tab, until) {
  const { width = 0, height = 0 } = await api.tabs.get(tab.browserId);
  await apply(tab, { width, height: height + 1, deviceScaleFactor: 0, mobile: false });
  try {
    await until;
  } finally {
    await ifAttached(tab, "Emulation.clearDeviceMetricsOverride");
    const size = debuggerStateOf(tab).size;
    if (size) await apply(tab, size.metrics);
  }
}

debuggerDetached.on((tab, reason) => reason === "target_closed" && restore(tab));

/** @type {import("../common.js").Sizer} */
export const sizer = {
  set: (page, { width, height, density = 0, mobile = false }) =>
    withEmulatedFocus(page, async () => {
      // The user's zoom would shrink it, except on a phone.
      const zoom = mobile ? 1 : await api.tabs.getZoom(page.tab.browserId);
      const size = { width: Math.round(width * zoom), height: Math.round(height * zoom) };
      const metrics = { ...size, deviceScaleFactor: density, mobile, dontSetVisibleSize: true };
      await apply(page.tab, metrics);
      debuggerStateOf(page.tab).size = { metrics, restores: 0 };
      await page.call("view.painted");
      // A phone lays out a page without a viewport tag wider than its screen.
      return page.call("inspect.size", mobile ? {} : { wanted: [width, height] });
    }),

  clear,

  // Chromium tells the page only about a change, so this sets a size and clears it.
  refresh: (tab) => Promise.all([ifAttached(tab, "Emulation.setDeviceMetricsOverride", NO_SIZE), clear(tab)]),
};

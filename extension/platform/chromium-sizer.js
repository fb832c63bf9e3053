// The debugger sizes a tab alone, and leaves its window as it is.
import { devtools } from "../background/debugger.js";
import { whileAsIfInFront } from "../background/waking.js";
import { api } from "./api.js";

const NO_SIZE = { width: 0, height: 0, deviceScaleFactor: 1, mobile: false, dontSetVisibleSize: true };

/** @typedef {import("../background/held.js").HeldTab} HeldTab */

/** Detaching clears the size too. @param {HeldTab} tab @param {string} method @param {Record<string, unknown>} [params] */
const ifAttached = ({ browserId: tabId }, method, params) =>
  api.debugger.sendCommand({ tabId }, method, params).catch((error) => {
    if (!/not attached|detached/i.test(error.message)) throw error;
  });

/** @param {HeldTab} tab */
const clear = (tab) => ifAttached(tab, "Emulation.clearDeviceMetricsOverride");

/** @type {import("../background/viewport.js").Sizer} */
export const sizer = {
  set: (page, { width, height, density = 0, mobile = false }) =>
    whileAsIfInFront(page, async () => {
      // The user's zoom would shrink it, except on a phone.
      const zoom = mobile ? 1 : await api.tabs.getZoom(page.tab.browserId);
      const size = { width: Math.round(width * zoom), height: Math.round(height * zoom) };
      await devtools(page.tab, "Emulation.setDeviceMetricsOverride", {
        ...size,
        deviceScaleFactor: density,
        mobile,
        dontSetVisibleSize: true,
      });
      await page.call("view.painted");
      // A phone lays out a page without a viewport tag wider than its screen.
      return page.call("inspect.size", mobile ? {} : { wanted: [width, height] });
    }),

  clear,

  // The browser passes on only what it takes for a change.
  refresh: (tab) => Promise.all([ifAttached(tab, "Emulation.setDeviceMetricsOverride", NO_SIZE), clear(tab)]),
};

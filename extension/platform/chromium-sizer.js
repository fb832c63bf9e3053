// The debugger sizes a tab alone, and leaves its window as it is.
import { devtools } from "../background/debugger.js";
import { whileAsIfInFront } from "../background/waking.js";
import { api } from "./api.js";

/** @type {import("../background/viewport.js").Sizer} */
export const sizer = {
  set: (page, { width, height, density = 0, mobile = false }) =>
    whileAsIfInFront(page, async () => {
      // The user's zoom would shrink it, except on a phone.
      const zoom = mobile ? 1 : await api.tabs.getZoom(page.tab.browserId);
      const size = { width: Math.round(width * zoom), height: Math.round(height * zoom) };
      await devtools(page.tab, "Emulation.setDeviceMetricsOverride", { ...size, deviceScaleFactor: density, mobile, dontSetVisibleSize: true });
      await page.call("view.painted");
      // A phone lays out a page without a viewport tag wider than its screen.
      return page.call("inspect.size", mobile ? {} : { wanted: [width, height] });
    }),

  // Without attaching again: detaching has cleared it too.
  clear: ({ browserId: tabId }) =>
    api.debugger.sendCommand({ tabId }, "Emulation.clearDeviceMetricsOverride").catch((error) => {
      if (!/not attached|detached/i.test(error.message)) throw error;
    }),
};

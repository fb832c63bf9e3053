// A tab's size, which holds for one origin: it ends as the tab leaves that, or goes back to the user.
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { define } from "../../hub/commands.js";
import { ifHeld } from "../../loading/browser-events.js";
import { withPage } from "../../documents/page.js";

/**
 * @typedef {import("../../tabs/held-tabs.js").HeldTab} HeldTab
 * @typedef {{width: number, height: number, density?: number, mobile?: boolean}} Size
 * @typedef {{windowId: number, index: number, width?: number, height?: number, ownWindowId?: number}} Place
 *   where a tab was before it got a window of its own
 *
 * @typedef {object} Sizer a browser's way to size a tab
 * @property {(page: import("../../documents/page.js").Page, size: Size) => Promise<number[]>} set returns the size reached
 * @property {(tab: HeldTab) => Promise<unknown>} clear
 * @property {(tab: HeldTab) => Promise<unknown>} [refresh] clears what only the page still has
 */

/** @param {HeldTab} tab */
async function endSizing(tab) {
  if (!tab.stored.sizedFor) return;
  tab.store({ sizedFor: undefined, wasSized: true });
  await platform.sizer.clear(tab);
}

/** @param {number} browserId @param {string | undefined} url */
function endIfElsewhere(browserId, url) {
  ifHeld(browserId, (tab) => {
    if (!tab.stored.sizedFor || URL.parse(url ?? "")?.origin === tab.stored.sizedFor) return;
    tab.note("The tab's size is back to normal, since it was set for another origin.");
    endSizing(tab);
  });
}

api.webNavigation.onBeforeNavigate.addListener(
  ({ tabId, frameId, url }) => void (frameId || endIfElsewhere(tabId, url)),
);
// A redirect, or a site that the browser withholds, shows only here.
api.tabs.onUpdated.addListener((browserId, _change, { url }) => endIfElsewhere(browserId, url));

// A page comes out of the back-forward cache at the size that it went in with.
api.webNavigation.onCommitted.addListener(({ tabId, frameId }) =>
  ifHeld(
    tabId,
    (tab) => void (!frameId && tab.stored.wasSized && !tab.stored.sizedFor && platform.sizer.refresh?.(tab)),
  ),
);

define("viewport", {
  set: ({ target, size }, command) =>
    withPage(target, command, async (page) => {
      await page.call("gate.check");
      page.tab.store({ sizedFor: target.origin });
      try {
        return await page.bracket(() => platform.sizer.set(page, size));
      } catch (error) {
        await endSizing(page.tab);
        throw error;
      }
    }),

  reset: ({ target }, command) =>
    withPage(target, command, async (page) => {
      await page.call("emulation.reset");
      const old = await page.call("inspect.size");
      if (!page.tab.stored.sizedFor) return old;
      await endSizing(page.tab);
      return page.call("inspect.size", { old });
    }),
});

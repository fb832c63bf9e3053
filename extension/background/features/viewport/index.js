// Sets a tab's viewport size. The size ends when the tab leaves the origin, or the user takes the tab back.
import { originOf } from "../../../lib/http.js";
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { withPage } from "../../documents/page.js";
import { define } from "../../hub/commands.js";
import { onLoad } from "../../loading/browser-events.js";
import { tabEvents } from "../../tabs/held-tabs.js";
import { ifHeld } from "../../tabs/pending-tabs.js";

/** @param {HeldTab} tab */
async function endSizing(tab) {
  if (!tab.stored.sizedFor) return;
  tab.store({ sizedFor: undefined, wasSized: true });
  await platform.sizer.clear(tab);
}

/** @param {HeldTab} tab @param {string | undefined} url */
function endIfElsewhere(tab, url) {
  if (!tab.stored.sizedFor || originOf(url) === tab.stored.sizedFor) return;
  tab.note("The tab's size is back to normal, since it was set for another origin.");
  endSizing(tab);
}

onLoad("started", (tab, { url }) => endIfElsewhere(tab, url));
// Only this event shows a redirect, or a site to which the extension has no access.
api.tabs.onUpdated.addListener((browserId, _change, { url }) => ifHeld(browserId, (tab) => endIfElsewhere(tab, url)));

// A page comes out of the back-forward cache at the size that it went in with.
onLoad("committed", (tab) => tab.stored.wasSized && !tab.stored.sizedFor && platform.sizer.refresh?.(tab));

tabEvents.released.on((tab, cause) => {
  if (cause === "taken back" && tab.stored.sizedFor) platform.sizer.clear(tab).catch(console.warn);
});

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

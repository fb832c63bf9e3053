// Takes our hooks and overrides out of a tab that stays open but is no longer held.
import { api } from "../../platform/api.js";
import { platform } from "../../platform/current.js";
import { heldTabsChanges } from "../tabs/held-tabs.js";

heldTabsChanges.addEventListener("taken back", (event) => {
  const tab = /** @type {CustomEvent<import("../tabs/held-tabs.js").HeldTab>} */ (event).detail;
  // Not over the ports: those don't outlive an unloaded background, and the hooks do.
  const target = { tabId: tab.browserId, allFrames: true };
  const unhooked = api.scripting.executeScript({ target, files: ["page/gate/release.js"], injectImmediately: true });
  Promise.all([unhooked, tab.stored.sizedFor && platform.sizer.clear(tab)]).catch(console.warn);
});

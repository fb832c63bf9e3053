// Keeps the browser from freezing or discarding a held tab, and from slowing timers that the page's clock can't reach.
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { devtools, wasDismissed } from "../../../platform/chromium/debugger.js";
import { pageMessages } from "../../documents/links.js";
import { messageOf } from "../../../lib/errors.js";
import { ifHeld } from "../../loading/browser-events.js";
import { heldTabsChanges } from "../../tabs/held-tabs.js";
import { asIfInFrontFor } from "../../../platform/chromium/background-rendering.js";

/** @typedef {import("../../tabs/held-tabs.js").HeldTab} HeldTab */

/** @param {Event} event */
const tabOf = (event) => /** @type {CustomEvent<HeldTab>} */ (event).detail;

/** @param {HeldTab} tab @param {boolean} autoDiscardable */
const allowDiscard = (tab, autoDiscardable) =>
  api.tabs.update(tab.browserId, { autoDiscardable }).catch(() => undefined); // It has closed.

/** The debugger leaves a collapsed group as the user wants it. Without that, only expanding the group helps. @param {HeldTab} tab */
async function thaw(tab) {
  const resume = () => devtools(tab, "Page.setWebLifecycleState", { state: "active" });
  async function expand() {
    const { groupId } = await api.tabs.get(tab.browserId);
    if (!api.tabGroups || groupId === -1 || !(await api.tabGroups.get(groupId)).collapsed) return resume();
    return api.tabGroups.update(groupId, { collapsed: false });
  }
  await (tab.stored.shared || wasDismissed(tab) ? expand() : resume().catch(expand)).catch((error) =>
    tab.note(`The browser has frozen this tab. Have the user show it once. (${messageOf(error)})`),
  );
}

// Safari has no sleeping tabs for an extension to know of.
if (typeof api.tabs.discard === "function") {
  heldTabsChanges.addEventListener("held", async (event) => {
    if ((await allowDiscard(tabOf(event), false))?.frozen) thaw(tabOf(event));
  });
  heldTabsChanges.addEventListener("taken back", (event) => allowDiscard(tabOf(event), true));
  api.tabs.onUpdated.addListener((browserId, { frozen }) => void (frozen && ifHeld(browserId, thaw)));
}

// Chromium has no way to come ahead of a new tab's first script, but its debugger ends the throttling.
if (platform.hasDebugger) {
  pageMessages.set("timers missed", ({ ms }, { tab, origin, frameId }) => {
    if (!wasDismissed(tab) && (frameId !== 0 || origin === tab.wantedOrigin)) asIfInFrontFor(tab, ms);
  });
  // The next page may be one that the agent has no receipt for.
  api.webNavigation.onBeforeNavigate.addListener(
    ({ tabId, frameId }) => void (frameId || ifHeld(tabId, (tab) => asIfInFrontFor(tab, 0))),
  );
}

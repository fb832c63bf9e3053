// Keeps the browser from freezing or discarding a held tab, and from throttling timers that our page hooks missed.
import { messageOf } from "../../../lib/errors.js";
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { pageMessages } from "../../documents/links.js";
import { onLoad } from "../../loading/browser-events.js";
import { tabEvents } from "../../tabs/held-tabs.js";
import { ifHeld } from "../../tabs/pending-tabs.js";

const { devtools } = platform;

/** @param {HeldTab} tab @param {boolean} autoDiscardable */
const allowDiscard = (tab, autoDiscardable) =>
  api.tabs.update(tab.browserId, { autoDiscardable }).catch(() => undefined); // It has closed.

/** Unfreezes a tab through the debugger. Without that, the only way is to expand the tab's group. @param {HeldTab} tab */
async function unfreeze(tab) {
  const resume = () =>
    devtools?.send(tab, "Page.setWebLifecycleState", { state: "active" }) ??
    Promise.reject(new Error("It has no debugger."));
  async function expand() {
    const { groupId } = await api.tabs.get(tab.browserId);
    if (!api.tabGroups || groupId === -1 || !(await api.tabGroups.get(groupId)).collapsed) return resume();
    return api.tabGroups.update(groupId, { collapsed: false });
  }
  await (tab.stored.shared || devtools?.wasDismissed(tab) ? expand() : resume().catch(expand)).catch((error) =>
    tab.note(`The browser has frozen this tab. Have the user show it once. (${messageOf(error)})`),
  );
}

// Safari tells extensions nothing about discarded or frozen tabs.
if (typeof api.tabs.discard === "function") {
  tabEvents.held.on(async (tab) => {
    if ((await allowDiscard(tab, false))?.frozen) unfreeze(tab);
  });
  tabEvents.released.on((tab, cause) => cause === "taken back" && allowDiscard(tab, true));
  api.tabs.onUpdated.addListener((browserId, { frozen }) => void (frozen && ifHeld(browserId, unfreeze)));
}

// In Chromium no hook can precede a new tab's first script, but emulated focus ends the throttling.
if (devtools) {
  pageMessages.set("timers missed", ({ ms }, { tab, origin, frameId }) => {
    if (!devtools.wasDismissed(tab) && (frameId !== 0 || origin === tab.wantedOrigin))
      devtools.emulateFocusFor(tab, ms);
  });
  // The next page may be one that the agent has no receipt for.
  onLoad("started", (tab) => devtools.emulateFocusFor(tab, 0));
}

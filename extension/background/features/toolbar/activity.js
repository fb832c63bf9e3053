// Who last did what in each held tab, as the hub tells it, for the popup.
import { define } from "../../hub/commands.js";
import { heldTabs } from "../../tabs/held-tabs.js";

/** @type {WeakMap<import("../../tabs/held-tabs.js").HeldTab, BackgroundCommands["activity.show"]["args"]["actions"][number]>} */
export const lastActions = new WeakMap();

export const activityChanges = new EventTarget();

define("activity", {
  async show({ actions }) {
    const byTab = new Map(actions.map((action) => [action.tab, action]));
    for (const tab of heldTabs()) {
      const action = byTab.get(tab.id);
      if (action) lastActions.set(tab, action);
    }
    activityChanges.dispatchEvent(new Event("change"));
  },
});

// The last action in each held tab, which the hub sends for the toolbar popup to show.
import { Emitter } from "../../../lib/emitter.js";
import { define } from "../../hub/commands.js";
import { findTab } from "../../tabs/held-tabs.js";

export class LastAction {
  /** @type {BackgroundCommands["activity.show"]["args"]["actions"][number] | undefined} */
  action;
}

export const activityChanged = new Emitter();

define("activity", {
  async show({ actions }) {
    for (const action of actions) {
      const tab = findTab(action.tab);
      if (tab) tab.stateFor(LastAction).action = action;
    }
    activityChanged.emit();
  },
});

// Tells the hub whether closing a tab would lose somebody's work. The hub asks only when it is about to close one.
import { within } from "../../../lib/time.js";
import { api } from "../../../platform/api.js";
import { define } from "../../hub/commands.js";
import { heldTab } from "../../tabs/held-tabs.js";
import { hasUnsentInput } from "./unsent-input.js";

const ANSWER_MS = 2000;

/** A popup in a window of its own can come to the front and stay there. @param {number} browserId */
async function isInFront(browserId) {
  const { focused, tabs } = await api.windows.getLastFocused({ populate: true });
  return focused && !!tabs?.some(({ id, active }) => active && id === browserId);
}

define("eviction", {
  async findWork({ tab: id, hasActed }) {
    const tab = heldTab(id);
    if (tab.stored.wasShown || (tab.stored.opener && (await within(ANSWER_MS, isInFront(tab.browserId)))))
      return "found";
    if (tab.discarded || tab.crashed) return "none";
    const injection = api.scripting.executeScript({
      target: { tabId: tab.browserId, allFrames: true },
      func: hasUnsentInput,
      args: [hasActed, !!tab.stored.opener],
      injectImmediately: true,
    });
    // Blank tabs and error pages can't be scripted, and have no fields. Safari gives no URL for a site that it withholds.
    const isWithheld = !tab.url && tab.wantedOrigin?.startsWith("http");
    const results = await within(
      ANSWER_MS,
      injection.catch(() => (isWithheld ? undefined : [])),
    );
    if (!results) return "no answer";
    return results.some((frame) => frame?.result) ? "found" : "none";
  },
});

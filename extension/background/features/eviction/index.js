// Tells the hub whether closing a tab would lose somebody's work. The hub asks only when it is about to close one.
import { within } from "../../../lib/time.js";
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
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
    /** @param {boolean} allFrames */
    const search = (allFrames) =>
      api.scripting.executeScript({
        target: { tabId: tab.browserId, allFrames },
        func: hasUnsentInput,
        args: [hasActed, !!tab.stored.opener && !platform.injectsWithGesture],
        injectImmediately: true,
      });
    // One frame can fail the search of all. A top page that can't be scripted is blank, an error page or a viewer,
    // unless it has no URL: then Safari withholds its site.
    const isWithheld = !tab.url && tab.wantedOrigin?.startsWith("http");
    const searched = search(true)
      .catch(() => search(false))
      .catch(() => (isWithheld ? undefined : []));
    const results = await within(ANSWER_MS, searched);
    if (!results) return "no answer";
    return results.some((frame) => frame?.result) ? "found" : "none";
  },
});

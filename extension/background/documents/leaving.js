// "Leave this page?" would wait for a person, so it is kept from a departure that the agent asked for.
import { api } from "../../platform/api.js";
import { commandLasting } from "../hub/commands.js";
import { whileLeaving } from "../features/dialogs/index.js";
import { Page } from "./page.js";
import { within } from "../../lib/time.js";

const GUARD_BREAKER = { main: ["page/main/beforeunload.js"] };
/** Closing gives a page no longer than this. */
const ANSWER_MS = 300;
const CLOSE_MS = 1500;

/** Browsers ask only on a page that has had real input, so others need nothing loaded. @param {Page} page */
export async function dropLeaveGuards(page) {
  if (!(await page.call("gate.leave"))) return;
  await page.link.load(GUARD_BREAKER);
  await page.call("gate.leave");
}

/** Closes a tab, whatever its page does. @param {import("../tabs/held-tabs.js").HeldTab} tab */
export async function removeTab(tab) {
  const command = commandLasting(CLOSE_MS);
  const dropped = [...tab.documents.values()].map((link) =>
    dropLeaveGuards(
      new Page(link, { tab: tab.id, origin: link.origin, sandboxed: link.sandboxed, right: "navigate" }, command),
    ),
  );
  await within(ANSWER_MS, Promise.allSettled(dropped));
  const removed = whileLeaving(tab, () => api.tabs.remove(tab.browserId)).then(() => true);
  if (!api.tabs.discard || (await within(CLOSE_MS, removed))) return removed;
  // A guard has asked after all. Discarding the page takes its dialog with it.
  const discarded = await api.tabs.discard(tab.browserId).catch(() => undefined);
  return discarded?.id === undefined ? removed : Promise.any([removed, api.tabs.remove(discarded.id)]);
}

/** For a tab that never had a page. @param {import("../tabs/held-tabs.js").HeldTab} tab */
export async function discard(tab) {
  tab.release("closed");
  await api.tabs.remove(tab.browserId).catch(() => {}); // The browser may have been quicker.
}

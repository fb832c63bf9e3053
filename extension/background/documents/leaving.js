// Leaves and closes pages without a `beforeunload` prompt, which would wait for the user.
import { Emitter } from "../../lib/emitter.js";
import { within } from "../../lib/time.js";
import { api, getTab } from "../../platform/api.js";
import { commandWithTimeout } from "../hub/commands.js";
import { Page } from "./page.js";

const BEFORE_UNLOAD = { main: ["page/main/beforeunload.js"] };
/** Closing waits this long for a page. */
const ANSWER_MS = 300;
const CLOSE_MS = 1500;

/** The agent is about to navigate or close a tab. @type {Emitter<[HeldTab]>} */
export const tabLeaving = new Emitter();

/** Marks `work` as a departure that the agent asked for. @template T @param {HeldTab} tab @param {() => Promise<T>} work */
export function whileLeaving(tab, work) {
  tabLeaving.emit(tab);
  tab.isLeaving = true;
  return work().finally(() => (tab.isLeaving = false));
}

/** Browsers prompt only on a page that has had user input, so other pages need no extra script. @param {Page} page */
export async function disableBeforeUnload(page) {
  if (!(await page.call("gate.leave"))) return;
  await page.link.load(BEFORE_UNLOAD);
  await page.call("gate.leave");
}

/** @param {HeldTab} tab */
const remove = ({ browserId }) =>
  api.tabs.remove(browserId).catch(async (error) => {
    // The user or the page may have closed it first.
    if ((await getTab(browserId, CLOSE_MS)) !== null) throw error;
  });

/** Closes a tab, whatever its page does. @param {HeldTab} tab */
export async function forceClose(tab) {
  const command = commandWithTimeout(CLOSE_MS);
  const disabled = [...tab.documents.values()].map((link) =>
    disableBeforeUnload(new Page(link, { tab: tab.id, ...link.identity, right: "navigate" }, command)),
  );
  await within(ANSWER_MS, Promise.allSettled(disabled));
  const removed = whileLeaving(tab, () => remove(tab)).then(() => true);
  if (!api.tabs.discard || (await within(CLOSE_MS, removed))) return removed;
  // The page has prompted after all. Discarding the page closes its dialog.
  const discarded = await api.tabs.discard(tab.browserId).catch(() => undefined);
  return discarded?.id === undefined ? removed : Promise.any([removed, api.tabs.remove(discarded.id)]);
}

/** Closes a tab that never had a page. @param {HeldTab} tab */
export async function discard(tab) {
  tab.release("closed");
  await api.tabs.remove(tab.browserId).catch(() => {}); // The browser may have been quicker.
}

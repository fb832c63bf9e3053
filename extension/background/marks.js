// Shows the user which tabs agents hold: a badge on the toolbar button, and a tab group where the browser has them.
// Marks are decoration. No command waits for one, and the user may undo them.
import { api } from "../platform/api.js";
import { messageOf } from "./errors.js";
import { heldTabAt, heldTabs, heldTabsChanges } from "./held.js";
import { isPaused } from "./pause.js";

const GROUP_TITLE = "Tabwarden";
/** Most changes come in bursts, and some tabs are gone again at once. */
const SETTLE_MS = 150;

/** The document for which each tab was last marked, since a new one clears the badge. @type {Map<number, unknown>} */
const marked = new Map();

let queue = Promise.resolve();
let isDue = false;

/** @param {number} tabId */
async function join(tabId) {
  const { windowId, groupId } = await api.tabs.get(tabId);
  if (groupId !== -1 || (await api.windows.get(windowId)).type !== "normal") return;
  const [ours] = await api.tabGroups.query({ windowId, title: GROUP_TITLE });
  const joined = await api.tabs.group({
    tabIds: tabId,
    ...(ours ? { groupId: ours.id } : { createProperties: { windowId } }),
  });
  if (!ours) await api.tabGroups.update(joined, { title: GROUP_TITLE, color: "cyan" });
}

/** @param {import("./held.js").HeldTab} tab */
async function mark(tab) {
  const { browserId: tabId, documentId, shared, grouped } = tab.stored;
  if (marked.has(tabId) && marked.get(tabId) === documentId) return;
  marked.set(tabId, documentId);
  await api.action.setBadgeText({ tabId, text: "AI" });
  // Grouping moves a tab, and the user's own stay where they are.
  if (!api.tabGroups || shared || grouped || heldTabAt(tabId) !== tab) return;
  tab.store({ grouped: true });
  await join(tabId);
}

/** @param {number} tabId */
async function unmark(tabId) {
  marked.delete(tabId);
  await api.action.setBadgeText({ tabId, text: "" });
  if (!api.tabGroups) return;
  const { groupId } = await api.tabs.get(tabId);
  if (groupId !== -1 && (await api.tabGroups.get(groupId)).title === GROUP_TITLE) await api.tabs.ungroup(tabId);
}

async function update() {
  isDue = false;
  // The usual cause is that the tab has closed.
  const report = (/** @type {unknown} */ error) => console.debug(`A tab's mark is stale: ${messageOf(error)}`);
  for (const tabId of marked.keys()) if (!heldTabAt(tabId)) await unmark(tabId).catch(report);
  for (const tab of heldTabs()) if (heldTabAt(tab.browserId) === tab) await mark(tab).catch(report);
}

export const markPause = () => api.action.setBadgeText({ text: isPaused ? "off" : "" });

heldTabsChanges.addEventListener("change", () => {
  if (isDue) return;
  isDue = true;
  setTimeout(() => (queue = queue.then(update)), SETTLE_MS);
});

// Shows the user which tabs agents hold: a badge on the toolbar button, and a tab group where the browser has them.
// The badge gives way to the number of things that wait for them in the popup.
// Marks are decoration. No command waits for one, and the user may undo them.
import { api } from "../../../platform/api.js";
import { messageOf } from "../../../lib/errors.js";
import { heldTabAt, heldTabs, heldTabsChanges } from "../../tabs/held-tabs.js";
import { isPaused } from "../../hub/pause.js";
import { questions, turns, waitingChanges } from "./prompts.js";

const GROUP_TITLE = "Tabwarden";
/** Most changes come in bursts, and some tabs are gone again at once. */
const SETTLE_MS = 150;

/** Each tab's badge, and the document that got it, since a new one clears it. @type {Map<number, string>} */
const marked = new Map();

let queue = Promise.resolve();
let isDue = false;

const waiting = () => String(questions.size + turns.size || "");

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

/** @param {import("../../tabs/held-tabs.js").HeldTab} tab */
async function mark(tab) {
  const { browserId: tabId, documentId, shared, grouped } = tab.stored;
  const text = waiting() || "AI";
  if (marked.get(tabId) === `${text} ${documentId}`) return;
  marked.set(tabId, `${text} ${documentId}`);
  await api.action.setBadgeText({ tabId, text });
  // Grouping moves a tab, and the user's own stay where they are.
  if (!api.tabGroups || shared || grouped || heldTabAt(tabId) !== tab) return;
  tab.store({ grouped: true });
  await join(tabId);
}

/** @param {number} tabId */
async function unmark(tabId) {
  marked.delete(tabId);
  // An empty text would hide the badge that all tabs have.
  await api.action.setBadgeText({ tabId, text: /** @type {any} */ (null) });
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

export const markPause = () => api.action.setBadgeText({ text: waiting() || (isPaused ? "off" : "") });

function updateSoon() {
  if (isDue) return;
  isDue = true;
  setTimeout(() => (queue = queue.then(update)), SETTLE_MS);
}

heldTabsChanges.addEventListener("change", updateSoon);
waitingChanges.addEventListener("change", () => {
  markPause();
  updateSoon();
});

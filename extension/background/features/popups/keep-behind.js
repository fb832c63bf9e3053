// Browsers activate a new popup. This activates the user's tab again.
import { within } from "../../../lib/time.js";
import { api } from "../../../platform/api.js";
import { heldTabAt } from "../../tabs/held-tabs.js";

/** If a popup is activated this soon after it opened, the user did not do that. */
const FRESH_MS = 1500;
/** Safari holds a call while it asks the user about a site. */
const ANSWER_MS = 1500;

/** The last two active tabs of each window, the latest first. @type {Map<number, number[]>} */
const lastActive = new Map();
// A timer would not do here: a browser may run the background's timers late.
/** When each popup opened. @type {Map<number, number>} */
const openedAt = new Map();

/** @param {number} browserId */
const isFresh = (browserId) => Date.now() - (openedAt.get(browserId) ?? 0) < FRESH_MS;

api.tabs.onRemoved.addListener((tabId) => {
  openedAt.delete(tabId);
  for (const [windowId, ids] of lastActive) {
    const open = ids.filter((id) => id !== tabId);
    lastActive.set(windowId, open);
  }
});

api.tabs.onActivated.addListener(({ tabId, windowId }) => {
  if (isFresh(tabId)) return void putBehind(tabId, windowId);
  lastActive.set(windowId, [tabId, ...(lastActive.get(windowId) ?? []).slice(0, 1)]);
  noteShown(tabId);
});

/** Records that the user has turned to a popup, where they may be logging in. @param {number} browserId */
function noteShown(browserId) {
  const tab = heldTabAt(browserId);
  if (tab?.stored.opener && !tab.stored.wasShown) tab.store({ wasShown: true });
}

/** The tab that was active before this one. @param {number} browserId @param {number} windowId */
export async function previouslyActive(browserId, windowId) {
  const known = lastActive.get(windowId)?.find((id) => id !== browserId && !isFresh(id));
  if (known !== undefined) return known;
  // Nobody has switched tabs since the background loaded, so it must be one of the user's.
  const tabs = (await within(ANSWER_MS, api.tabs.query({ windowId }))) ?? [];
  const users = tabs.filter(({ id }) => id !== browserId && (!heldTabAt(id) || heldTabAt(id)?.stored.shared));
  return users.sort((a, b) => (b.lastAccessed ?? 0) - (a.lastAccessed ?? 0))[0]?.id;
}

/** @param {number} browserId @param {number} windowId */
async function putBehind(browserId, windowId) {
  const front = await previouslyActive(browserId, windowId);
  // The user may have closed it meanwhile.
  if (front !== undefined) await api.tabs.update(front, { active: true }).catch(() => {});
}

/** @param {number} browserId of a popup that has just opened */
export async function keepBehind(browserId) {
  openedAt.set(browserId, Date.now());
  const seen = await within(ANSWER_MS, api.tabs.get(browserId));
  if (seen?.active) await putBehind(browserId, seen.windowId);
}

// Activates a tab for the length of some work, one tab at a time in each window, and then activates the user's again.
import { createQueue } from "../lib/queue.js";
import { unlessAborted } from "../lib/time.js";
import { api } from "./api.js";

/**
 * @typedef {{tab: HeldTab, signal: AbortSignal}} Borrower
 *
 * @typedef {object} Foreground
 * @property {number} windowId
 * @property {() => Promise<boolean>} isUndisturbed whether our tab has been in front throughout
 * @property {boolean} [isKept] set to leave it there
 */

const enqueue = createQueue();

/** @param {number} windowId */
const activeTabOf = async (windowId) => (await api.tabs.query({ windowId, active: true }))[0]?.id;

/** @template T @param {Borrower} page @param {(front: Foreground) => Promise<T>} work @returns {Promise<T>} */
export async function inForeground(page, work) {
  const { windowId } = await api.tabs.get(page.tab.browserId);
  return enqueue(() => borrowWindow(page, windowId, work), windowId);
}

/** @template T @param {Borrower} page @param {number} windowId @param {(front: Foreground) => Promise<T>} work */
async function borrowWindow(page, windowId, work) {
  const [ours, signal] = [page.tab.browserId, page.signal];
  signal.throwIfAborted();
  const users = await unlessAborted(signal, activeTabOf(windowId));
  let isOursSeen = users === ours;
  let wasDisplaced = false;
  /** @param {{tabId: number, windowId: number}} activation */
  const watch = (activation) => {
    if (activation.windowId !== windowId) return;
    // An activation before ours is left over from the previous work.
    if (activation.tabId === ours) isOursSeen = true;
    else wasDisplaced ||= isOursSeen;
  };
  /** @type {Foreground} */
  const front = { windowId, isUndisturbed: async () => (await activeTabOf(windowId)) === ours && !wasDisplaced };

  api.tabs.onActivated.addListener(watch);
  try {
    if (users !== ours) await api.tabs.update(ours, { active: true });
    return await work(front);
  } finally {
    api.tabs.onActivated.removeListener(watch);
    if (!front.isKept) await giveBack(page, windowId, users);
  }
}

/**
 * Activates the user's tab again, unless they have chosen another meanwhile.
 * @param {Borrower} page @param {number} windowId @param {number} [users]
 */
async function giveBack({ tab }, windowId, users) {
  if (users === undefined || users === tab.browserId) return;
  const front = await activeTabOf(windowId);
  // If our tab has closed, the browser has activated the next one.
  const isOursOpen = await api.tabs.get(tab.browserId).then(Boolean, () => false);
  if (front !== tab.browserId && isOursOpen) return;
  await api.tabs.update(users, { active: true }).catch(() => tab.note("The user's tab has closed meanwhile."));
}

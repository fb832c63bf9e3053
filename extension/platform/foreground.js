// For work that needs a tab in the front of its window. One tab has a window at a time, and the user's is put back.
import { api } from "./api.js";
import { unlessAborted } from "../lib/time.js";

/**
 * @typedef {Pick<import("../background/documents/page.js").Page, "tab" | "signal">} Page
 *
 * @typedef {object} Front
 * @property {number} windowId
 * @property {() => Promise<boolean>} isUndisturbed whether our tab has been in front throughout
 * @property {boolean} [isKept] set to leave it there
 */

/** The end of each window's queue. @type {Map<number, Promise<unknown>>} */
const queues = new Map();

/** @param {number} windowId */
const frontTabOf = async (windowId) => (await api.tabs.query({ windowId, active: true }))[0]?.id;

/** @template T @param {Page} page @param {(front: Front) => Promise<T>} work @returns {Promise<T>} */
export async function inFront(page, work) {
  const { windowId } = await api.tabs.get(page.tab.browserId);
  const start = () => borrowWindow(page, windowId, work);
  const turn = (queues.get(windowId) ?? Promise.resolve()).then(start, start);
  queues.set(windowId, turn);
  return turn.finally(() => queues.get(windowId) === turn && queues.delete(windowId));
}

/** @template T @param {Page} page @param {number} windowId @param {(front: Front) => Promise<T>} work */
async function borrowWindow(page, windowId, work) {
  const [ours, signal] = [page.tab.browserId, page.signal];
  signal.throwIfAborted();
  const users = await unlessAborted(signal, frontTabOf(windowId));
  let isOursSeen = users === ours;
  let wasDisplaced = false;
  /** @param {{tabId: number, windowId: number}} activation */
  const watch = (activation) => {
    if (activation.windowId !== windowId) return;
    // One that comes before ours is left over from the last turn.
    if (activation.tabId === ours) isOursSeen = true;
    else wasDisplaced ||= isOursSeen;
  };
  /** @type {Front} */
  const front = { windowId, isUndisturbed: async () => (await frontTabOf(windowId)) === ours && !wasDisplaced };

  api.tabs.onActivated.addListener(watch);
  try {
    if (users !== ours) await api.tabs.update(ours, { active: true });
    return await work(front);
  } finally {
    api.tabs.onActivated.removeListener(watch);
    if (!front.isKept) await giveBack(page, windowId, users);
  }
}

/** Unless the user has chosen another tab meanwhile. @param {Page} page @param {number} windowId @param {number} [users] */
async function giveBack({ tab }, windowId, users) {
  if (users === undefined || users === tab.browserId) return;
  const front = await frontTabOf(windowId);
  // If ours has closed, the browser has picked its neighbour.
  const isOursOpen = await api.tabs.get(tab.browserId).then(Boolean, () => false);
  if (front !== tab.browserId && isOursOpen) return;
  await api.tabs.update(users, { active: true }).catch(() => tab.note("The user's tab has closed meanwhile."));
}

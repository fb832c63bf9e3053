// WebKit suspends a hidden page soon after it has loaded, and a Port's message does not wake it. An injected script
// does, for as long as its answer is awaited.
import { api } from "../api.js";

/** As long as page/gate/frame-clock.js goes on after a command. */
const LINGER_MS = 30_000;
/** Each script lasts for two of these, so that there is no gap. */
const RENEW_MS = 4000;

/** When each document that is kept awake was last in use. @type {WeakMap<DocumentLink, number>} */
const usedAt = new WeakMap();

/** Has the document run while it has a command, and for a while after. @param {DocumentLink} link */
export function keepRunning(link) {
  const isAwake = usedAt.has(link);
  usedAt.set(link, Date.now());
  if (!isAwake) renew(link);
}

/** @param {DocumentLink} link */
function renew(link) {
  if (link.isBusy) usedAt.set(link, Date.now());
  if (!link.isOpen || Date.now() > (usedAt.get(link) ?? 0) + LINGER_MS) return void usedAt.delete(link);
  api.scripting
    .executeScript({
      target: { tabId: link.tab.browserId, frameIds: [link.frameId] },
      func: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
      args: [2 * RENEW_MS],
    })
    .catch(() => {}); // It fails when the page leaves, which the link hears too.
  setTimeout(renew, RENEW_MS, link);
}

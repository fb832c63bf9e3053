// Each held tab's downloads, the oldest first, until the agent collects them.
import { randomHex } from "../../../lib/crypto.js";
import { ifHeld } from "../../loading/browser-events.js";
import { heldTabs, heldTabsChanges } from "../../tabs/held-tabs.js";

const MAX_DOWNLOADS = 100;

/**
 * @typedef {import("../../tabs/held-tabs.js").HeldTab} HeldTab
 * @typedef {import("./candidates.js").Lead} Lead
 *
 * @typedef {object} Queued
 * @property {string} id
 * @property {string} name
 * @property {string[]} sources
 * @property {string} [error]
 * @property {number} [number] the browser's
 * @property {string} [requestId]
 * @property {{url: string, type?: string, isWanted: boolean}} [again] how to fetch a copy, where we get no file
 */

/** Fires `change` when a download comes or may have ended, and `abandoned` with those that nobody can collect. */
export const downloadChanges = new EventTarget();

export const signalChange = () => void downloadChanges.dispatchEvent(new Event("change"));

/** @param {Queued[]} detail */
const abandon = (detail) => void downloadChanges.dispatchEvent(new CustomEvent("abandoned", { detail }));

/** @param {HeldTab} tab */
export const queueOf = (tab) => tab.stored.downloads ?? [];

/** @param {HeldTab} tab */
const openerOf = (tab) => heldTabs().find(({ id }) => id === tab.stored.opener);

/** @param {HeldTab} tab @param {Queued[]} more */
function append(tab, more) {
  const downloads = [...queueOf(tab), ...more];
  if (downloads.length > MAX_DOWNLOADS) tab.note(`Only the tab's newest ${MAX_DOWNLOADS} downloads can be collected.`);
  tab.store({ downloads: downloads.slice(-MAX_DOWNLOADS) });
  abandon(downloads.slice(0, -MAX_DOWNLOADS));
  signalChange();
}

/** Queues a lead's download for its tab, and has it mentioned. @param {Lead} lead @param {Partial<Queued>} details */
export function enqueue(lead, details) {
  const { tab, name, sources, response, attribute } = lead;
  const queued = { id: randomHex(8), name, sources, requestId: response?.requestId, ...details };
  if (!tab) return queued;
  // A popup that has shown no page was only the way to the file.
  const owner = (!tab.url?.startsWith("http") && openerOf(tab)) || tab;
  /** @type {Download} */
  const download = { kind: "download", id: queued.id, name, sources, error: queued.error };
  if (!lead.isMentioned) owner.report(download);
  const wasTabsLoad = lead.frameId === 0 && response?.type !== "other" && attribute === undefined;
  if (wasTabsLoad) ifHeld(lead.browserId, (loader) => loader.announce({ type: "download", url: lead.url, download }));
  // Last, since Chromium runs waiting promises at each event, and one of them may send the action's reply.
  if (heldTabs().includes(owner)) append(owner, [queued]);
  else abandon([queued]);
  return queued;
}

/** @param {HeldTab} tab @param {string} id */
export const dequeue = (tab, id) => tab.store({ downloads: queueOf(tab).filter((queued) => queued.id !== id) });

// A popup often closes itself once it has started a download.
heldTabsChanges.addEventListener("closed", (event) => {
  const tab = /** @type {CustomEvent<HeldTab>} */ (event).detail;
  const opener = openerOf(tab);
  if (opener && queueOf(tab).length) append(opener, queueOf(tab));
  else abandon(queueOf(tab));
  signalChange();
});

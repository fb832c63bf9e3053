// Each held tab's downloads, the oldest first, until the agent collects them.
import { randomHex } from "../../../lib/crypto.js";
import { Emitter } from "../../../lib/emitter.js";
import { emitLoad } from "../../loading/browser-events.js";
import { findTab, heldTabs, tabEvents } from "../../tabs/held-tabs.js";
import { ifHeld } from "../../tabs/pending-tabs.js";

const MAX_DOWNLOADS = 100;

/**
 * @typedef {import("./candidates.js").Candidate} Candidate
 *
 * @typedef {object} Queued
 * @property {string} id
 * @property {string} name
 * @property {string[]} sources
 * @property {string} [error]
 * @property {number} [number] its id in the downloads API
 * @property {string} [requestId]
 * @property {{url: string, type?: string, isWanted: boolean}} [again] how to fetch a copy, in Safari
 */

/** A download has been queued, or may have ended. */
export const downloadsChanged = new Emitter();

/** Downloads that nobody can collect any more. @type {Emitter<[Queued[]]>} */
export const downloadsAbandoned = new Emitter();

/** @param {HeldTab} tab */
export const queueOf = (tab) => tab.stored.downloads ?? [];

/** @param {HeldTab} tab */
const openerOf = (tab) => findTab(tab.stored.opener);

/** @param {HeldTab} tab @param {Queued[]} more */
function append(tab, more) {
  const downloads = [...queueOf(tab), ...more];
  if (downloads.length > MAX_DOWNLOADS) tab.note(`Only the tab's newest ${MAX_DOWNLOADS} downloads can be collected.`);
  tab.store({ downloads: downloads.slice(-MAX_DOWNLOADS) });
  downloadsAbandoned.emit(downloads.slice(0, -MAX_DOWNLOADS));
  downloadsChanged.emit();
}

/** Queues a candidate's download for its tab, and reports it. @param {Candidate} candidate @param {Partial<Queued>} details */
export function enqueue(candidate, details) {
  const { tab, name, sources, response, attribute } = candidate;
  const queued = { id: randomHex(8), name, sources, requestId: response?.requestId, ...details };
  if (!tab) return queued;
  // A popup that has shown no page was opened only for the file, so its opener gets that.
  const owner = (!tab.url?.startsWith("http") && openerOf(tab)) || tab;
  /** @type {Download} */
  const download = { kind: "download", id: queued.id, name, sources, error: queued.error };
  if (!candidate.isReported) owner.report(download);
  const wasTabsLoad = candidate.frameId === 0 && response?.type !== "other" && attribute === undefined;
  if (wasTabsLoad)
    ifHeld(candidate.browserId, (loader) => emitLoad(loader, { type: "download", url: candidate.url, download }));
  if (heldTabs().includes(owner)) append(owner, [queued]);
  else downloadsAbandoned.emit([queued]);
  return queued;
}

/** @param {HeldTab} tab @param {string} id */
export const dequeue = (tab, id) => tab.store({ downloads: queueOf(tab).filter((queued) => queued.id !== id) });

// A popup often closes itself once it has started a download.
tabEvents.released.on((tab, cause) => {
  if (cause !== "closed") return;
  const opener = openerOf(tab);
  if (opener && queueOf(tab).length) append(opener, queueOf(tab));
  else downloadsAbandoned.emit(queueOf(tab));
  downloadsChanged.emit();
});

// Downloads where the browser has an API for them: it saves the file, and tells us where.
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { isAttachment, keyOf, leadWatchers, matchLead, takeLeads } from "./candidates.js";
import { loadPairing } from "../../hub/pairing.js";
import { downloadChanges, enqueue, queueOf, signalChange } from "./queue.js";
import { ifHeld } from "../../loading/browser-events.js";
import { savedName } from "./file-names.js";
import { heldTabAt } from "../../tabs/held-tabs.js";

/** How long after the browser's event a page's word on a `blob:` or `data:` file may come. */
const WORD_MS = 10_000;
const DOUBT = "another tab fetched the same URL at the same moment, and the browser does not say which file is whose";

/** Downloads that wait for that word. @type {Set<chrome.downloads.DownloadItem>} */
const strays = new Set();

/** Returns whether the download had a lead. @param {chrome.downloads.DownloadItem} item */
function match({ id, url, finalUrl, totalBytes }) {
  const { lead, doubtful = [] } = matchLead(finalUrl || url, totalBytes);
  for (const each of doubtful) enqueue(each, { error: DOUBT });
  if (!lead) return false;
  if (lead.tab) enqueue(lead, { number: id });
  else ifHeld(lead.heldId, () => enqueue(lead, { number: id })); // A new tab may be about to be held.
  return true;
}

/** @param {chrome.downloads.DownloadItem} item */
function onCreated(item) {
  // Chromium also tells of old downloads, as it reads its history.
  if (item.byExtensionId || Date.now() - Date.parse(item.startTime) > WORD_MS * 6) return;
  if (match(item) || item.url.startsWith("http")) return;
  strays.add(item);
  setTimeout(() => strays.delete(item), WORD_MS);
}

/** @param {import("./candidates.js").Lead} lead */
function onLead(lead) {
  const stray = [...strays].find(({ url }) => keyOf(url) === lead.key);
  if (stray && match(stray)) strays.delete(stray);
  // Firefox would make no download of a refused file, but open a tab with an error page.
  const { tab, response, attribute } = lead;
  const isFile = attribute !== undefined || isAttachment(response);
  if (!platform.requests.canCancel || !tab || !response || !isFile) return false;
  if (response.status < 400 || response.header("www-authenticate")) return false;
  takeLeads((each) => each === lead);
  enqueue(lead, { error: `the server answered ${response.status}` });
  return true;
}

/** Firefox lists a download whose connection broke as running, for good. @param {chrome.webRequest.OnErrorOccurredDetails} details */
function onBroken({ tabId, requestId, error }) {
  const tab = heldTabAt(tabId);
  const queued = tab && queueOf(tab).find((each) => each.requestId === requestId);
  if (queued) queued.error ??= error;
  else
    for (const lead of takeLeads((each) => each.response?.requestId === requestId && isAttachment(each.response)))
      enqueue(lead, { error });
  signalChange();
}

/** Deletes downloads from a launched browser's profile. In the user's browser they stay. @param {Event} event */
async function onAbandoned(event) {
  const downloads = /** @type {CustomEvent<import("./queue.js").Queued[]>} */ (event).detail;
  if (!downloads.length || !(await loadPairing())?.launched) return;
  for (const { number } of downloads) {
    const item = number === undefined ? undefined : await platform.findDownload(number);
    if (item?.state === "in_progress") await api.downloads.cancel(item.id).catch(console.warn);
    if (item?.state === "complete") await api.downloads.removeFile(item.id).catch(console.warn);
  }
}

export const files = {
  follow() {
    api.downloads?.onCreated.addListener(onCreated);
    api.downloads.onChanged.addListener(signalChange);
    downloadChanges.addEventListener("abandoned", onAbandoned);
    leadWatchers.add(onLead);
    if (platform.requests.resumesDownloads) return;
    api.webRequest.onErrorOccurred.addListener(onBroken, { urls: ["<all_urls>"], types: platform.requests.types });
  },

  /** @param {import("./queue.js").Queued} queued @returns {Promise<Omit<DownloadState, "id" | "sources">>} */
  async stateOf({ number, name }) {
    const item = await platform.findDownload(number ?? -1);
    if (!item) return { name, state: "failed", error: "it was removed from the browser's list" };
    if (item.state === "complete") {
      const path = item.filename;
      return { name: platform.namesDownloads ? savedName(path, name) : name, state: "saved", path };
    }
    if (item.state === "interrupted" && !item.paused) return { name, state: "failed", error: item.error };
    if (item.paused) return { name, state: "running", obstacle: "The user has paused it." };
    if (!["safe", "accepted"].includes(item.danger)) {
      return { name, state: "running", obstacle: "The browser finds it unsafe, and asks the user whether to keep it." };
    }
    if (!item.filename)
      return { name, state: "running", obstacle: "The browser may be asking the user where to save it." };
    return { name, state: "running", obstacle: `${item.bytesReceived} bytes have come.` };
  },
};

// Tracks what each held tab is loading. A page can't see a request that began before our hooks, or a script's import,
// so each message that starts or resumes a page command carries this along.
import { BoundedMap } from "../../lib/bounded-map.js";
import { originOf, resourceTypeOf, WEB_URLS } from "../../lib/http.js";
import { api } from "../../platform/api.js";
import { platform } from "../../platform/current.js";
import { heldTabs, tabEvents } from "../tabs/held-tabs.js";
import { ifHeld } from "../tabs/pending-tabs.js";
import { onLoad } from "./browser-events.js";

const MAX_REQUESTS = 50;
const MAX_PATHS = 500;
/** An answered request is still listed for this long, while the page takes in the answer. */
const LINGER_MS = 100;

class Requests {
  /** By request id. @type {Map<string, Omit<Loads["requests"][number], "hasEnded"> & {frameId: number, endedAt?: number}>} */
  recent = new BoundedMap(MAX_REQUESTS);
  /** The addresses that the current page has asked for, without their queries. @type {Map<string, true>} */
  paths = new BoundedMap(MAX_PATHS);
  /** @type {number | undefined} */
  navigatingSince;
}

/** @param {HeldTab} tab @param {number} frameId @returns {Loads} */
export function loadsOf(tab, frameId) {
  const { recent, navigatingSince } = tab.stateFor(Requests);
  const requests = [];
  for (const [id, { endedAt, frameId: owner, ...request }] of recent) {
    if (endedAt && endedAt < Date.now() - LINGER_MS) recent.delete(id);
    else if (owner === frameId) requests.push({ ...request, hasEnded: !!endedAt });
  }
  return { requests, navigatingSince };
}

/** @param {chrome.webRequest.OnBeforeRequestDetails} details */
function onStart(details) {
  const [{ tabId, requestId, frameId, parentFrameId, url }, type] = [details, resourceTypeOf(details)];
  if (type === "main_frame") return undefined;
  ifHeld(tabId, (tab) => {
    const { recent, paths } = tab.stateFor(Requests);
    if (recent.has(requestId)) return; // It was redirected.
    const [path] = url.split("?");
    const request = { type, origin: originOf(url), since: Date.now(), isRepeat: paths.has(path) };
    recent.set(requestId, { ...request, frameId: type === "sub_frame" ? parentFrameId : frameId });
    paths.set(path, true);
  });
  return undefined;
}

/** @param {{tabId: number, requestId: string}} details */
function onEnd({ tabId, requestId }) {
  ifHeld(tabId, (tab) => {
    const request = tab.stateFor(Requests).recent.get(requestId);
    if (request) request.endedAt = Date.now();
  });
}

/** WebKit's filter takes `main_frame` and `sub_frame` for each other, so this has both. @type {chrome.webRequest.RequestFilter} */
const FILTER = { urls: WEB_URLS, types: ["script", "stylesheet", "xmlhttprequest", "main_frame", "sub_frame"] };

/** A busy Firefox tells a listener of a request up to 250 ms late, unless the request waits for the listener. */
const START_OPTIONS = platform.requests.canCancel ? [["blocking"]] : [];

/** Adds or removes the listeners. They hear the user's tabs too, so they are there only while a tab is held. */
function listen(isNeeded = heldTabs().length > 0) {
  const { onBeforeRequest, onCompleted, onErrorOccurred } = /** @type {any} */ (api.webRequest) ?? {};
  if (isNeeded === isListening) return;
  isListening = isNeeded;
  for (const [event, listener, ...options] of [
    [onBeforeRequest, onStart, ...START_OPTIONS],
    [onCompleted, onEnd],
    [onErrorOccurred, onEnd],
  ]) {
    if (isNeeded) event?.addListener(listener, FILTER, ...options);
    else event?.removeListener(listener);
  }
}
let isListening = false;
tabEvents.changed.on(() => listen());

onLoad("started", (tab) => {
  Object.assign(tab.stateFor(Requests), { navigatingSince: Date.now() }).paths.clear();
});
for (const type of /** @type {const} */ (["committed", "failed", "complete", "same document", "download"])) {
  onLoad(type, (tab) => (tab.stateFor(Requests).navigatingSince = undefined));
}

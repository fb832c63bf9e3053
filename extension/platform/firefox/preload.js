// In Firefox, the body of a held tab's next page is delayed until its document has had the early calls.
import { findHeader, isAttachment, WEB_URLS, withoutFragment } from "../../lib/http.js";
import { within } from "../../lib/time.js";
import { api } from "../api.js";

/** The longest delay, for a response that never becomes a document. */
const HOLD_MS = 5000;
const webRequest = /** @type {any} */ (api.webRequest);

/** @type {Host} */
let host;

/** The function that releases each delayed body. @type {Map<string, (value?: unknown) => void>} */
const held = new Map();

/** @param {number} tabId @param {number} frameId @param {string} url */
const keyOf = (tabId, frameId, url) => `${tabId} ${frameId} ${withoutFragment(url)}`;

/** @param {{statusCode: number, responseHeaders: {name: string, value: string}[]}} response */
function isPage({ statusCode, responseHeaders }) {
  const header = (/** @type {string} */ name) => findHeader(responseHeaders, name)?.value ?? "";
  const isRedirect = statusCode >= 300 && statusCode < 400 && header("location");
  return !isRedirect && !isAttachment(responseHeaders) && /^$|html|svg/i.test(header("content-type"));
}

/** @param {string} requestId @param {string} key */
async function holdBody(requestId, key) {
  const filter = webRequest.filterResponseData(requestId);
  /** @type {ArrayBuffer[]} */
  const chunks = [];
  filter.ondata = (/** @type {{data: ArrayBuffer}} */ { data }) => chunks.push(data);
  const { promise: prepared, resolve } = Promise.withResolvers();
  held.set(key, resolve);
  await new Promise((settle) => (filter.onstart = filter.onerror = settle));
  await within(HOLD_MS, prepared);
  if (held.get(key) === resolve) held.delete(key);
  if (filter.status === "failed") return;
  for (const chunk of chunks) filter.write(chunk);
  filter.disconnect();
}

/** @param {any} response */
async function onResponse(response) {
  const tab = isPage(response) && (await host.heldOrPending(response.tabId));
  if (tab && host.earlyCallsOf(tab).length)
    holdBody(response.requestId, keyOf(response.tabId, response.frameId, response.url));
}

/** Adds or removes the listener. It delays the user's pages too, so it is there only while it is needed. */
function listen(isNeeded = host.heldTabs().length > 0 || host.isBuffering()) {
  const event = webRequest.onHeadersReceived;
  if (!isNeeded) return event.removeListener(onResponse);
  const documents = { urls: WEB_URLS, types: ["main_frame", "sub_frame"] };
  return event.hasListener(onResponse) || event.addListener(onResponse, documents, ["blocking", "responseHeaders"]);
}

/** @type {import("../common.js").Preload} */
export const preload = {
  files: [],
  isFirstInFrames: true,
  update: async () => {},
  around: (load) => (listen(true), load()),
  done: (tab, frameId, url) => held.get(keyOf(tab.browserId, frameId, url))?.(),
};

/** @param {Host} given */
export function startPreload(given) {
  host = given;
  host.tabEvents.changed.on(() => listen());
}

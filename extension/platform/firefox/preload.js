// Firefox lets us hold back the body of a held tab's next page, until its document has had the early calls.
import { callsOf } from "../../background/documents/early-scripts.js";
import { heldOrClaimed, isClaiming } from "../../background/loading/browser-events.js";
import { heldTabs, heldTabsChanges } from "../../background/tabs/held-tabs.js";
import { within } from "../../lib/time.js";
import { api } from "../api.js";

/** For a response that no document comes of. */
const HOLD_MS = 5000;
const webRequest = /** @type {any} */ (api.webRequest);

/** What lets each held body go. @type {Map<string, (value?: unknown) => void>} */
const held = new Map();

/** @param {number} tabId @param {number} frameId @param {string} url */
const keyOf = (tabId, frameId, url) => `${tabId} ${frameId} ${url.split("#")[0]}`;

/** @param {{statusCode: number, responseHeaders: {name: string, value: string}[]}} response */
function isPage({ statusCode, responseHeaders }) {
  /** @param {string} wanted */
  const header = (wanted) => responseHeaders.find(({ name }) => name.toLowerCase() === wanted)?.value ?? "";
  const isRedirect = statusCode >= 300 && statusCode < 400 && header("location");
  const isDownload = /^\s*attachment/i.test(header("content-disposition"));
  return !isRedirect && !isDownload && /^$|html|svg/i.test(header("content-type"));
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
  const tab = isPage(response) && (await heldOrClaimed(response.tabId));
  if (tab && callsOf(tab).length) holdBody(response.requestId, keyOf(response.tabId, response.frameId, response.url));
}

/** The user's pages wait for the listener too, so it is there only while it has work. */
function listen(isNeeded = heldTabs().length > 0 || isClaiming()) {
  const event = webRequest.onHeadersReceived;
  if (!isNeeded) return event.removeListener(onResponse);
  const documents = { urls: ["http://*/*", "https://*/*"], types: ["main_frame", "sub_frame"] };
  return event.hasListener(onResponse) || event.addListener(onResponse, documents, ["blocking", "responseHeaders"]);
}

/** @type {import("../../background/documents/early-scripts.js").Preload} */
export const preload = {
  files: [],
  isFirstInFrames: true,
  update: async () => {},
  around: (load) => (listen(true), load()),
  done: (tab, frameId, url) => held.get(keyOf(tab.browserId, frameId, url))?.(),
  watch: () => heldTabsChanges.addEventListener("change", () => listen()),
};

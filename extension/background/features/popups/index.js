// Tabs that an agent's page opens. They become held tabs, and stay behind the user's.
import { api } from "../../../platform/api.js";
import { openStandIn } from "./stand-ins.js";
import { emit } from "../../hub/connection.js";
import { define } from "../../hub/commands.js";
import { randomHex } from "../../../lib/crypto.js";
import { pageMessages } from "../../documents/links.js";
import { messageOf } from "../../../lib/errors.js";
import { whileClaiming } from "../../loading/browser-events.js";
import { activeBefore, keepBehind } from "./keep-behind.js";
import { heldTabAt, heldTabs, hold } from "../../tabs/held-tabs.js";
import { discard } from "../../documents/leaving.js";
import { awaitParsed, LoadWatch, locate } from "../../documents/load-watch.js";
import { LOAD_MS, openAsPage } from "./page-requests.js";
import { within } from "../../../lib/time.js";

/** No event says that a page will leave its empty popup as it is. */
const EMPTY_MS = 250;
/** How far apart the page's word and the browser's event may come. */
const MEETING_MS = 1500;
const OUT_OF_REACH =
  "This browser lets no extension into an empty popup. To read what the page puts there, use safari_evaluate in " +
  "the page, on its handle to the popup.";

/** @typedef {import("../../tabs/held-tabs.js").HeldTab} HeldTab */

/** Of the popups that are still loading, by id. @type {Map<string, Promise<Arrival | undefined>>} */
const arrivals = new Map();

/** @param {HeldTab} tab */
function discardForLateFile(tab) {
  const until = Date.now() + MEETING_MS;
  /** @param {import("../../tabs/held-tabs.js").LoadEvent} event */
  return function watcher({ type }) {
    if (type === "committed" || Date.now() > until) tab.watchers.delete(watcher);
    else if (type === "download") discard(tab);
  };
}

/**
 * Tells the hub at once that a popup is coming, so that the action's reply waits for it.
 * @param {HeldTab} opener @param {(id: string) => Promise<Arrival>} open
 */
function announce(opener, open) {
  const id = randomHex(8);
  emit({ type: "tab", tab: { id, opener: opener.id } });
  /** A tab that was opened only for a file has no page to keep. The file is its opener's. @param {Arrival} arrived */
  async function closeIfDownload(arrived) {
    const tab = heldTabs().find((each) => each.id === id);
    if (tab && arrived.download) await discard(tab);
    // The load's first events may have come before the tab was held, so that its file was not waited for.
    else if (tab && arrived.outcome === "stayed") tab.watchers.add(discardForLateFile(tab));
    return arrived;
  }
  const arrival = open(id)
    .then(closeIfDownload)
    .catch((error) => {
      opener.note(`The page opened a popup that is not held, or was a download: ${messageOf(error)}`);
      if (!heldTabs().some((tab) => tab.id === id)) emit({ type: "ended", tab: id, cause: "closed" });
      return undefined;
    });
  arrivals.set(id, arrival);
  arrival.then(() => arrivals.delete(id));
}

pageMessages.set("popup", ({ url, post, standIn }, link) => {
  const request = { url, ...post };
  announce(link.tab, (id) => (standIn ? openStandIn(link, id, standIn, request) : openAsPage(link, { id }, request)));
});

/** Whether a tab that opened empty is sent somewhere at once. @param {HeldTab} tab */
function isSentOn(tab) {
  const { promise: started, resolve } = Promise.withResolvers();
  /** @param {import("../../tabs/held-tabs.js").LoadEvent} event */
  const watcher = ({ url }) => url && url !== "about:blank" && resolve(true);
  tab.watchers.add(watcher);
  return within(EMPTY_MS, started).finally(() => tab.watchers.delete(watcher));
}

/** @param {string} id @param {HeldTab} opener @param {Promise<number | undefined>} created @param {boolean} [isEmpty] @returns {Promise<Arrival>} */
async function adopt(id, opener, created, isEmpty) {
  const { watch, hasPage } = await whileClaiming(
    created.then((browserId) => {
      if (browserId === undefined) throw new Error("The browser did not say which tab it is.");
      const tab = hold({ id, browserId, opener: opener.id, container: opener.stored.container });
      return { watch: new LoadWatch(tab), hasPage: !isEmpty || isSentOn(tab) };
    }),
  );
  const { tab } = watch;
  try {
    await keepBehind(tab.browserId);
    if (await hasPage) return await watch.arrival({ until: Date.now() + LOAD_MS, mayNotStart: true, skipBlank: true });
    await locate(tab);
    if (!tab.documents.get(0)) opener.note(OUT_OF_REACH);
    return { outcome: "arrived" };
  } finally {
    watch.stop();
  }
}

/** @typedef {{opener?: HeldTab, url?: string, browserId?: number}} Half only the browser's event has a `browserId` */

/** Words of pages and events of the browser that wait for each other. @type {Map<Half, (browserId?: number) => void>} */
const waiting = new Map();

/**
 * Pairs a page's word that it opened a window with the browser's event for the same opener or URL.
 * Gives the tab's number to both, or `undefined` to one that stays alone.
 * @param {Half} half @returns {Promise<number | undefined>}
 */
async function meet(half) {
  for (const [other, resolve] of waiting) {
    const isSame = half.opener && other.opener ? half.opener === other.opener : half.url === other.url;
    if (!isSame || "browserId" in half === "browserId" in other) continue;
    waiting.delete(other);
    resolve(half.browserId ?? other.browserId);
    return half.browserId ?? other.browserId;
  }
  const met = new Promise((resolve) => waiting.set(half, resolve));
  return within(MEETING_MS, met).finally(() => waiting.delete(half));
}

pageMessages.set("popup opened", ({ url }, { tab }) =>
  announce(tab, (id) => adopt(id, tab, meet({ opener: tab, url }), !url)),
);

/** Without the page's word, a new tab is the agent's only if no person could have opened it. @param {HeldTab} opener @param {number} browserId */
async function consider(opener, browserId) {
  const met = meet({ opener, browserId });
  const [source, created] = await Promise.all([opener.browserId, browserId].map((id) => api.tabs.get(id)));
  const wasInFront =
    source.active || (created.active && (await activeBefore(browserId, created.windowId)) === source.id);
  if ((await met) !== undefined || wasInFront || opener.stored.shared || heldTabAt(browserId)) return;
  announce(opener, (id) => adopt(id, opener, Promise.resolve(browserId)));
}

/** @param {number | undefined} sourceId @param {number | undefined} browserId */
function onCreated(sourceId, browserId) {
  const opener = heldTabAt(sourceId);
  // It fails if either tab has closed, and then there is nothing to hold.
  if (opener && browserId !== undefined) whileClaiming(consider(opener, browserId)).catch(() => {});
}

/** New tabs whose first URL is awaited. @type {Map<number, (url: string) => void>} */
const unstarted = new Map();

/** Safari may name no opener. Then a new tab is known by going to the very URL that the page opened. @param {number} browserId */
async function offerByUrl(browserId) {
  const url = await within(MEETING_MS, new Promise((resolve) => unstarted.set(browserId, resolve)));
  unstarted.delete(browserId);
  if (url && !heldTabAt(browserId)) await meet({ url, browserId });
}

// `openerTabId` is less exact: Chromium also sets it on a tab that the user opens beside another.
const { onCreatedNavigationTarget } = api.webNavigation;
if (onCreatedNavigationTarget) onCreatedNavigationTarget.addListener((made) => onCreated(made.sourceTabId, made.tabId));
else {
  api.webNavigation.onBeforeNavigate.addListener(({ tabId, url }) => unstarted.get(tabId)?.(url));
  api.tabs.onCreated.addListener(({ openerTabId, id }) => {
    if (heldTabAt(openerTabId)) onCreated(openerTabId, id);
    else if (id !== undefined && heldTabs().length) whileClaiming(offerByUrl(id));
  });
}

define("popups", {
  async arrival({ tab: id }) {
    if (arrivals.has(id)) return arrivals.get(id);
    // One that opened empty may have been sent on since.
    const tab = heldTabs().find((each) => each.id === id);
    if (tab?.url?.startsWith("http")) await awaitParsed(tab);
    return undefined;
  },
});

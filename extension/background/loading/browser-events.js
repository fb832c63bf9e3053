// Follows the browser's events for the held tabs.
import { api } from "../../platform/api.js";
import { platform } from "../../platform/current.js";
import { accessDueBy, doubtfulLoads } from "./tracker.js";
import { heldTabAt } from "../tabs/held-tabs.js";

/** @typedef {import("../tabs/held-tabs.js").HeldTab} HeldTab */

/** Work that is about to hold tabs, whose first events may come before it knows their numbers. @type {Set<Promise<unknown>>} */
const claims = new Set();

/**
 * Keeps events of unknown tabs until `work` is done.
 * @template T @param {Promise<T>} work
 */
export function whileClaiming(work) {
  claims.add(work);
  return work.finally(() => claims.delete(work));
}

/** @type {{browserId: number, handler: (tab: HeldTab) => void}[]} */
let undelivered = [];

/** Runs `handler` if the tab is held, or turns out to be. @param {number} browserId @param {(tab: HeldTab) => void} handler */
export function ifHeld(browserId, handler) {
  if (undelivered.length) deliverEarlyEvents();
  const tab = heldTabAt(browserId);
  if (tab) return handler(tab);
  if (!claims.size) return;
  undelivered.push({ browserId, handler });
  for (const claim of claims) claim.then(deliverEarlyEvents, deliverEarlyEvents);
}

export const isClaiming = () => claims.size > 0;

/** The tab, if it is held or turns out to be. @param {number} browserId @returns {Promise<HeldTab | undefined>} */
export function heldOrClaimed(browserId) {
  return new Promise((resolve) => {
    ifHeld(browserId, resolve);
    Promise.allSettled(claims).then(() => resolve(heldTabAt(browserId)));
  });
}

function deliverEarlyEvents() {
  undelivered = undelivered.filter(({ browserId, handler }) => {
    const tab = heldTabAt(browserId);
    if (tab) handler(tab);
    return !tab && claims.size;
  });
}

/**
 * @template {{tabId: number, frameId: number}} Details
 * @param {{addListener: (listener: (details: Details) => void) => void}} event
 * @param {(tab: HeldTab, details: Details) => void} handler
 */
function onTopFrame(event, handler) {
  event.addListener((details) => {
    if (details.frameId === 0) ifHeld(details.tabId, (tab) => handler(tab, details));
  });
}

export function followTabs() {
  api.tabs.onRemoved.addListener((browserId) => ifHeld(browserId, (tab) => tab.mayVanish || tab.release("closed")));

  api.tabs.onReplaced?.addListener((added, removed) =>
    ifHeld(removed, (tab) => {
      for (const document of tab.documents.values()) document.drop();
      tab.store({ browserId: added });
    }),
  );

  api.tabs.onUpdated.addListener((browserId, change, seen) =>
    ifHeld(browserId, (tab) => {
      tab.observe(seen);
      // A site without access sends no commit.
      if (change.status === "complete") accessDueBy.set(tab, Date.now() + platform.lateAccessMs);
      if (change.status === "loading" || change.status === "complete") {
        tab.announce({ type: change.status, url: seen.url });
      }
    }),
  );

  /** Tabs whose next document, unless another load starts first, is an error page. @type {WeakSet<HeldTab>} */
  const failed = new WeakSet();
  /** The URL of a tab's last load that the browser reported as failed. @type {WeakMap<HeldTab, string>} */
  const lastFailed = new WeakMap();

  onTopFrame(api.webNavigation.onBeforeNavigate, (tab, { url }) => {
    failed.delete(tab);
    tab.announce({ type: "started", url });
  });

  /** The URL of a tab's page, until all its parts have come. @type {WeakMap<HeldTab, string>} */
  const unfinished = new WeakMap();
  onTopFrame(api.webNavigation.onCompleted, (tab) => unfinished.delete(tab));

  onTopFrame(api.webNavigation.onErrorOccurred, (tab, { url, error: reported }) => {
    const error = platform.describeLoadError(reported);
    if (reported === undefined) {
      // Safari gives no reason, and says the same of a page that is left while it loads. That ends no navigation.
      doubtfulLoads.set(tab, { url, error });
      if (unfinished.get(tab) !== url) tab.announce({ type: "failed", url, error: "aborted" });
      return void unfinished.delete(tab);
    }
    if (!platform.isAbortedLoad(error)) {
      tab.loadError = error;
      failed.add(tab);
      lastFailed.set(tab, url);
    }
    tab.announce({ type: "failed", url, error });
  });

  const { errorInUrl } = platform;
  if (errorInUrl) {
    onTopFrame(api.webNavigation.onDOMContentLoaded, (tab, { url }) => {
      const failure = errorInUrl(url);
      // An error page is slow to parse, and word of it can come after the next page's commit.
      const isLeft = failure?.url === lastFailed.get(tab) && failure?.url !== tab.url;
      if (!isLeft) tab.loadError ??= failure?.error;
      tab.announce({ type: "parsed", url });
    });
  }

  api.webNavigation.onCommitted.addListener(({ tabId, frameId, url, documentId }) =>
    ifHeld(tabId, (tab) => {
      // Firefox leaves the ports of a departed document open.
      const linked = tab.documents.get(frameId);
      if (linked && linked.documentId !== documentId) linked.dropUnlessHeard();
      if (frameId !== 0) return;
      if (!failed.delete(tab)) tab.loadError = undefined;
      doubtfulLoads.delete(tab);
      unfinished.set(tab, url);
      accessDueBy.set(tab, Date.now() + platform.lateAccessMs);
      tab.store({ documentId });
      tab.observe({ url });
      tab.announce({ type: "committed", url });
    }),
  );
}

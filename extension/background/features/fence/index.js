// The fence: a tab and its popups send no request to an origin that the policy doesn't open. See docs/fence.md.
import { CommandError, messageOf } from "../../../lib/errors.js";
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { loadUrl } from "../../documents/load-watch.js";
import { define } from "../../hub/commands.js";
import { emitLoad } from "../../loading/browser-events.js";
import { heldTab, heldTabAt, tabEvents } from "../../tabs/held-tabs.js";
import { ifHeld } from "../../tabs/pending-tabs.js";
import { shareRules } from "./contexts.js";
import { enforce, restoreFencedTabs, strategy } from "./enforce.js";
import {
  addHost,
  fencedTabs,
  fences,
  knownTabs,
  NO_TAB,
  reportBlocked,
  tabAllows,
  tableOf,
  tabsWithHost,
} from "./fenced-tabs.js";
import { webUrlOf } from "./sites.js";

/** A closed tab stays fenced this long, since requests that it made as it closed may be pending. */
const LINGER_MS = 30_000;
const EVERYWHERE = { urls: ["http://*/*", "https://*/*", "ws://*/*", "wss://*/*"] };

/**
 * @typedef {BackgroundCommands["fence.raise"]["args"]["fence"]} Fence
 * @typedef {{tabId: number, url: string, type: string, method: string, initiator?: string, originUrl?: string}} Request
 */

class BlockedPage {
  /** The last top-level request that the fence blocked in the tab. @type {Request | undefined} */
  request;
}

/** @type {PromiseWithResolvers<void>} */
const restored = Promise.withResolvers();

/** @param {HeldTab} tab */
export const isFenced = (tab) => fencedTabs.has(tab.browserId);

/** The fences that a held tab's popups get. @param {string | undefined} id @returns {Fence[]} */
export function fencesOf(id) {
  const tab = id && fencedTabs.size ? fencedTabs.get(heldTab(id).browserId) : undefined;
  return (tab?.fences ?? []).map((name) => ({ name, sites: tableOf(name) }));
}

/** Enforces a change that no command waits for. If that fails, the earlier rules stay. */
const enforceSoon = () =>
  enforce().catch((error) => {
    for (const number of fencedTabs.keys()) heldTabAt(number)?.note(`The fence is out of date: ${messageOf(error)}`);
  });

/** Resolves once a new tab's opener would have been reported: the browser sends both events before any later answer. */
const flushEvents = () => api.runtime.getPlatformInfo();

/** Adds or removes the request listener, which is needed only while some tab is fenced. @param {boolean} isNeeded */
function listen(isNeeded) {
  const event = /** @type {any} */ (api.webRequest.onBeforeRequest);
  if (!isNeeded) {
    knownTabs.clear();
    event.removeListener(onRequest);
  } else if (!event.hasListener(onRequest)) {
    event.addListener(onRequest, EVERYWHERE, platform.requests.canCancel ? ["blocking"] : []);
  }
}

async function markAllTabsKnown() {
  const tabs = await api.tabs.query({});
  await flushEvents();
  for (const { id } of tabs) if (id !== undefined) knownTabs.add(id);
}

/**
 * Adds fences to those that a tab has, and returns the names of them all once they are in force.
 * @param {HeldTab} tab @param {Fence[]} added @param {string[]} without the names of fences to take off
 */
export async function raiseFences(tab, added, without = []) {
  const number = tab.browserId;
  const frames = (await api.webNavigation.getAllFrames({ tabId: number })) ?? [];
  if (!knownTabs.size) await markAllTabsKnown();
  const before = fencedTabs.get(number);
  const own = before ?? { hosts: [], fences: [] };
  const earlier = own.fences;
  for (const { name, sites } of added) if (!fences.has(name)) fences.set(name, sites);
  own.fences = [...new Set([...earlier.filter((name) => !without.includes(name)), ...added.map(({ name }) => name)])];
  for (const { url } of frames) addHost(own, url);
  fencedTabs.set(number, own);
  knownTabs.add(number);
  listen(true);
  await strategy.visit?.(own, tab.url ?? "");
  await enforceOrUndo(() =>
    before ? (own.fences = earlier.filter((name) => fences.has(name))) : fencedTabs.delete(number),
  );
  return own.fences;
}

/** Undoes a change whose rules the browser refuses, or every later change would fail too. @param {() => unknown} undo */
async function enforceOrUndo(undo) {
  try {
    await enforce();
  } catch (error) {
    undo();
    await lower(() => false);
    throw new Error(`The browser did not take its rules: ${messageOf(error)}`, { cause: error });
  }
}

/** @param {(tab: import("./fenced-tabs.js").FencedTab, number: number) => boolean} test */
function lower(test) {
  for (const [number, tab] of fencedTabs) if (test(tab, number)) fencedTabs.delete(number);
  const used = new Set([...fencedTabs.values()].flatMap((tab) => tab.fences));
  for (const name of fences.keys()) if (!used.has(name)) fences.delete(name);
  listen(fencedTabs.size > 0);
  return enforceSoon();
}

/** @param {number} number */
function onClosed(number) {
  knownTabs.delete(number);
  const tab = fencedTabs.get(number);
  if (!tab) return;
  tab.closedAt ??= Date.now();
  setTimeout(() => lower((each) => each === tab), tab.closedAt + LINGER_MS - Date.now());
}

/** @param {number} from @param {number} number */
function inherit(from, number) {
  const source = fencedTabs.get(from);
  if (!source || fencedTabs.has(number)) return;
  fencedTabs.set(number, { ...source, opener: from, closedAt: undefined });
  knownTabs.add(number);
  enforceSoon();
}

/** Resolves once the rules know whether a new tab is a fenced tab's popup. @param {number} number */
async function classify(number) {
  await restored.promise;
  // Another background's rules would also treat it as a popup.
  if (!fencedTabs.size) return platform.hasContexts ? enforceSoon() : undefined;
  await flushEvents();
  knownTabs.add(number);
  await enforceSoon();
}

/** @param {HeldTab} tab @param {Request} request */
function onBlockedPage(tab, request) {
  const { url } = request;
  tab.stateFor(BlockedPage).request = request;
  tab.report({ kind: "blocked", origin: String(webUrlOf(url)?.origin), isPage: true });
  if (!platform.requests.canCancel) return; // A rule has blocked it, so an error page follows.
  // The browser reports only a stopped load, so a command that awaits it would wait for more events.
  emitLoad(tab, { type: "failed", frameId: 0, url, error: "blocked" });
  emitLoad(tab, { type: "complete", url });
}

/** The fenced tabs that may have caused a request. @param {Request} request */
function tabsBehind({ tabId, type, initiator, originUrl }) {
  if (tabId !== NO_TAB) return [...fencedTabs].filter(([number]) => number === tabId);
  const source = (initiator ?? originUrl ?? "").replace(/^blob:/, "");
  // A shared worker from a `data:` URL has no site, so it may belong to any tab.
  if (platform.requests.canCancel && type !== "speculative" && /^(data:|$)/.test(source)) return [...fencedTabs];
  return tabsWithHost(URL.parse(source)?.hostname ?? "");
}

/** Reports a request that the rules block, and records the hosts that fenced tabs load. @param {Request} request */
function checkRequest(request) {
  const { tabId, url, type } = request;
  const [isPage, tabs] = [type === "main_frame", tabsBehind(request)];
  if (tabs.some(([, tab]) => !tabAllows(tab, url, isPage))) {
    if (isPage) ifHeld(tabId, (tab) => onBlockedPage(tab, request));
    if (!isPage || !heldTabAt(tabId)) for (const [number] of tabs) reportBlocked(number, url);
    return { cancel: true };
  }
  const own = fencedTabs.get(tabId);
  if (!own || !["main_frame", "sub_frame", "object"].includes(type) || !addHost(own, url)) return undefined;
  return Promise.resolve(isPage && strategy.visit?.(own, url))
    .then(enforceSoon)
    .then(() => ({}));
}

/** @param {Request} request */
function onRequest(request) {
  if (knownTabs.has(request.tabId)) return fencedTabs.has(request.tabId) ? checkRequest(request) : undefined;
  return (request.tabId === NO_TAB ? restored.promise : classify(request.tabId)).then(() => checkRequest(request));
}

/** @param {Promise<unknown>} heldTabsRestored @returns {Promise<void>} resolves once an earlier background's fences are in force */
export async function restoreFences(heldTabsRestored) {
  if (!platform.hasTabRules) return;
  // Firefox delays requests for a waking background only if the listener was added at startup.
  if (platform.requests.canCancel) listen(true);
  strategy.start?.(classify);
  if (platform.hasContexts) shareRules(() => restored.promise.then(enforceSoon));
  const stored = heldTabsRestored.then(restoreFencedTabs);
  api.webNavigation.onCreatedNavigationTarget?.addListener(({ sourceTabId, tabId }) =>
    stored.then(() => inherit(sourceTabId, tabId)),
  );
  api.tabs.onCreated.addListener(({ id }) => id !== undefined && classify(id));
  api.tabs.onReplaced?.addListener((added, removed) => stored.then(() => inherit(removed, added)));
  api.tabs.onRemoved.addListener((number) => stored.then(() => onClosed(number)));
  tabEvents.released.on((tab, cause) => {
    if (cause !== "taken back" || !isFenced(tab)) return;
    lower(({ opener }, number) => number === tab.browserId || (opener === tab.browserId && !heldTabAt(number)));
  });
  await stored;
  listen(fencedTabs.size > 0);
  if (fencedTabs.size) {
    await markAllTabsKnown();
    for (const number of fencedTabs.keys()) if (!knownTabs.has(number)) onClosed(number);
    await enforceSoon(); // Reloading the extension drops its rules.
  }
  restored.resolve();
}

/** Wraps trusted input, which lets a page open popups. @template T @param {HeldTab} tab @param {() => Promise<T>} work */
export function withGesture(tab, work) {
  const own = fencedTabs.get(tab.browserId);
  return own && strategy.withGesture ? strategy.withGesture(own, work, enforce) : work();
}

/** Refuses a reload of the extension while tabs are fenced. It would drop the rules, and a page could wait for that. */
export function requireNoFence() {
  if ([...fencedTabs.values()].every(({ closedAt }) => closedAt)) return;
  const reason = "Reloading the extension would open the fence for a moment, so nothing was reloaded.";
  throw new CommandError("failed", `${reason} Close the fenced tabs first, or have the user reload it.`);
}

define("fence", {
  async update({ name, sites }) {
    if (!platform.hasTabRules) throw new Error("Safari can't bind network rules to one tab.");
    const before = fences.get(name);
    if (!before) return;
    fences.set(name, sites);
    await enforceOrUndo(() => fences.set(name, before));
  },

  raise: ({ tab, fence, without }) => raiseFences(heldTab(tab), [fence], without),

  lower({ name }) {
    for (const tab of fencedTabs.values()) tab.fences = tab.fences.filter((each) => each !== name);
    return lower((tab) => !tab.fences.length);
  },

  async resume({ tab: id }, { deadline }) {
    const tab = heldTab(id);
    const { url, method } = tab.stateFor(BlockedPage).request ?? {};
    if (!url || method !== "GET") return undefined;
    tab.stateFor(BlockedPage).request = undefined;
    return loadUrl(tab, url, deadline);
  },
});

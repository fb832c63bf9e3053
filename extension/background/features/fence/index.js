// The fence: a tab and its popups send no request to an origin that the policy doesn't open. See docs/fence.md.
import { api } from "../../../platform/api.js";
import { hasContexts } from "../../../platform/chromium/context.js";
import { platform } from "../../../platform/current.js";
import { define } from "../../hub/commands.js";
import { CommandError, messageOf } from "../../../lib/errors.js";
import { ifHeld } from "../../loading/browser-events.js";
import { webUrlOf } from "./sites.js";
import * as state from "./fenced-tabs.js";
import {
  addHost,
  enforce,
  fencedTabs,
  fences,
  knownTabs,
  NO_TAB,
  reportBlocked,
  tableOf,
  tabLets,
} from "./fenced-tabs.js";
import { heldTab, heldTabAt, heldTabsChanges } from "../../tabs/held-tabs.js";
import { LoadWatch } from "../../documents/load-watch.js";

/** What a page sends as it closes can be on its way for this long. */
const LINGER_MS = 30_000;
const EVERYWHERE = { urls: ["http://*/*", "https://*/*", "ws://*/*", "wss://*/*"] };

/**
 * @typedef {import("../../tabs/held-tabs.js").HeldTab} HeldTab
 * @typedef {BackgroundCommands["fence.raise"]["args"]["fence"]} Fence
 * @typedef {{tabId: number, url: string, type: string, method: string, initiator?: string, originUrl?: string}} Request
 */

/** The last page that each tab was kept from. @type {WeakMap<HeldTab, Request>} */
const blockedPages = new WeakMap();

/** @type {PromiseWithResolvers<void>} */
const restored = Promise.withResolvers();

/** @param {HeldTab} tab */
export const isFenced = (tab) => fencedTabs.has(tab.browserId);

/** The fences that a held tab's popups get. @param {string | undefined} id @returns {Fence[]} */
export function fencesOf(id) {
  const tab = id && fencedTabs.size ? fencedTabs.get(heldTab(id).browserId) : undefined;
  return (tab?.fences ?? []).map((name) => ({ name, sites: tableOf(name) }));
}

/** For a change that no command waits for. The rules from before stay if it fails. */
const enforceSoon = () =>
  enforce().catch((error) => {
    for (const number of fencedTabs.keys()) heldTabAt(number)?.note(`The fence is out of date: ${messageOf(error)}`);
  });

/** After a change in another background. */
export const enforceAgain = () => restored.promise.then(enforceSoon);

/** Nothing listens to requests while no tab is fenced. @param {boolean} isNeeded */
function listen(isNeeded) {
  const event = /** @type {any} */ (api.webRequest.onBeforeRequest);
  if (!isNeeded) {
    knownTabs.clear();
    event.removeListener(onRequest);
  } else if (!event.hasListener(onRequest)) {
    event.addListener(onRequest, EVERYWHERE, platform.fence?.holdsRequests ? ["blocking"] : []);
  }
}

async function learnTabs() {
  const tabs = await api.tabs.query({});
  await platform.fence?.ready();
  for (const { id } of tabs) if (id !== undefined) knownTabs.add(id);
}

/**
 * Adds fences to those that a tab has, and returns the names of them all once they are in force.
 * @param {HeldTab} tab @param {Fence[]} added @param {string[]} without the names of fences to take off
 */
export async function raiseFences(tab, added, without = []) {
  const number = tab.browserId;
  const frames = (await api.webNavigation.getAllFrames({ tabId: number })) ?? [];
  if (!knownTabs.size) await learnTabs();
  const before = fencedTabs.get(number);
  const own = before ?? { hosts: [], fences: [] };
  const earlier = own.fences;
  for (const { name, sites } of added) if (!fences.has(name)) fences.set(name, sites);
  own.fences = [...new Set([...earlier.filter((name) => !without.includes(name)), ...added.map(({ name }) => name)])];
  for (const { url } of frames) addHost(own, url);
  fencedTabs.set(number, own);
  knownTabs.add(number);
  listen(true);
  await platform.fence?.visit(own, tab.url ?? "");
  await enforceOr(() =>
    before ? (own.fences = earlier.filter((name) => fences.has(name))) : fencedTabs.delete(number),
  );
  return own.fences;
}

/** Rules that the browser refuses must not spoil every later change. @param {() => unknown} undo */
async function enforceOr(undo) {
  try {
    await enforce();
  } catch (error) {
    undo();
    await lower(() => false);
    throw new Error(`The browser did not take its rules: ${messageOf(error)}`, { cause: error });
  }
}

/** @param {(tab: state.FencedTab, number: number) => boolean} test */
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

/** Resolves once the rules take a new tab for what it is: a fenced tab's popup, or none. @param {number} number */
async function settle(number) {
  await restored.promise;
  // The rules of another background would take it for a popup too.
  if (!fencedTabs.size) return hasContexts ? enforceSoon() : undefined;
  await platform.fence?.ready();
  knownTabs.add(number);
  await enforceSoon();
}

/** @param {HeldTab} tab @param {Request} request */
function onBlockedPage(tab, request) {
  const { url } = request;
  blockedPages.set(tab, request);
  tab.report({ kind: "blocked", origin: String(webUrlOf(url)?.origin), isPage: true });
  if (platform.fence?.showsErrorPage) return;
  // To the browser the load was merely stopped, and whoever waits for it would wait for a sequel.
  tab.announce({ type: "failed", url, error: "blocked" });
  tab.announce({ type: "complete", url });
}

/** The fenced tabs that a request may be the doing of. @param {Request} request */
function tabsBehind({ tabId, type, initiator, originUrl }) {
  if (tabId !== NO_TAB) return [...fencedTabs].filter(([number]) => number === tabId);
  const source = (initiator ?? originUrl ?? "").replace(/^blob:/, "");
  // A shared worker that was made from a `data:` URL is of no site, so it may be any tab's.
  if (platform.fence?.holdsRequests && type !== "speculative" && /^(data:|$)/.test(source)) return [...fencedTabs];
  return state.tabsOver(URL.parse(source)?.hostname ?? "");
}

/** The rules do the blocking. This tells of it, and follows where fenced tabs go. @param {Request} request */
function judge(request) {
  const { tabId, url, type } = request;
  const [isPage, tabs] = [type === "main_frame", tabsBehind(request)];
  if (tabs.some(([, tab]) => !tabLets(tab, url, isPage))) {
    if (isPage) ifHeld(tabId, (tab) => onBlockedPage(tab, request));
    if (!isPage || !heldTabAt(tabId)) for (const [number] of tabs) reportBlocked(number, url);
    return { cancel: true };
  }
  const own = fencedTabs.get(tabId);
  if (!own || !["main_frame", "sub_frame", "object"].includes(type) || !addHost(own, url)) return undefined;
  return Promise.resolve(isPage && platform.fence?.visit(own, url))
    .then(enforceSoon)
    .then(() => ({}));
}

/** @param {Request} request */
function onRequest(request) {
  if (knownTabs.has(request.tabId)) return fencedTabs.has(request.tabId) ? judge(request) : undefined;
  return (request.tabId === NO_TAB ? restored.promise : settle(request.tabId)).then(() => judge(request));
}

/** @param {Promise<unknown>} heldTabsRestored @returns {Promise<void>} once the fences of an earlier background stand */
export async function keepFences(heldTabsRestored) {
  if (!platform.fence) return;
  // Only a listener from the start has Firefox hold requests back for a background that is waking.
  if (platform.fence.holdsRequests) listen(true);
  platform.fence.watch(settle);
  const stored = heldTabsRestored.then(state.restoreFencedTabs);
  api.webNavigation.onCreatedNavigationTarget?.addListener(({ sourceTabId, tabId }) =>
    stored.then(() => inherit(sourceTabId, tabId)),
  );
  api.tabs.onCreated.addListener(({ id }) => id !== undefined && settle(id));
  api.tabs.onReplaced?.addListener((added, removed) => stored.then(() => inherit(removed, added)));
  api.tabs.onRemoved.addListener((number) => stored.then(() => onClosed(number)));
  heldTabsChanges.addEventListener("taken back", (event) => {
    const tab = /** @type {CustomEvent<HeldTab>} */ (event).detail;
    if (!isFenced(tab)) return;
    lower(({ opener }, number) => number === tab.browserId || (opener === tab.browserId && !heldTabAt(number)));
  });
  await stored;
  listen(fencedTabs.size > 0);
  if (fencedTabs.size) {
    await learnTabs();
    for (const number of fencedTabs.keys()) if (!knownTabs.has(number)) onClosed(number);
    await enforceSoon(); // Reloading the extension drops its rules.
  }
  restored.resolve();
}

/** Trusted input lets a page open popups. @template T @param {HeldTab} tab @param {() => Promise<T>} work */
export function withGesture(tab, work) {
  const own = fencedTabs.get(tab.browserId);
  return own && platform.fence ? platform.fence.withGesture(own, work) : work();
}

/** The browser drops the rules with the extension, and a page can wait for that. */
export function requireNoFence() {
  if ([...fencedTabs.values()].every(({ closedAt }) => closedAt)) return;
  const reason = "Reloading the extension would open the fence for a moment, so nothing was reloaded.";
  throw new CommandError("failed", `${reason} Close the fenced tabs first, or have the user reload it.`);
}

define("fence", {
  async update({ name, sites }) {
    if (!platform.fence) throw new Error("Safari can't bind network rules to one tab.");
    const before = fences.get(name);
    if (!before) return;
    fences.set(name, sites);
    await enforceOr(() => fences.set(name, before));
  },

  raise: ({ tab, fence, without }) => raiseFences(heldTab(tab), [fence], without),

  lower({ name }) {
    for (const tab of fencedTabs.values()) tab.fences = tab.fences.filter((each) => each !== name);
    return lower((tab) => !tab.fences.length);
  },

  async resume({ tab: id }, { deadline }) {
    const tab = heldTab(id);
    const { url, method } = blockedPages.get(tab) ?? {};
    if (!url || method !== "GET") return undefined;
    blockedPages.delete(tab);
    const watch = new LoadWatch(tab);
    try {
      await api.tabs.update(tab.browserId, { url });
      return await watch.arrival({ until: deadline, skipBlank: true });
    } finally {
      watch.stop();
    }
  },
});

// Which tabs are fenced, and by what. They go by the browser's numbers, since a popup is fenced before it is held.
import { platform } from "../../../platform/current.js";
import { replaceRules, rulesOf } from "./rules.js";
import { lets, strictestOf, webUrlOf } from "./sites.js";
import { heldTabAt } from "../../tabs/held-tabs.js";
import { run } from "../../tabs/persistence.js";

const FORMAT = 2;
const MAX_HOSTS = 100;
export const NO_TAB = -1;

/**
 * @typedef {import("./sites.js").Sites} Sites
 * @typedef {import("./rules.js").Scope} Scope
 * @typedef {import("./rules.js").Rule} Rule
 *
 * @typedef {object} FencedTab
 * @property {string[]} fences their names. A request must pass them all
 * @property {string[]} hosts of the documents that it has had, whose workers may know what it knows
 * @property {number} [opener]
 * @property {number} [closedAt]
 * @property {boolean} [mayOpenPopups] the user lets one of its sites open them without a click
 *
 * @typedef {object} Part what one background has fenced. In Chromium, each identity has a background of its own
 * @property {Record<string, Sites>} fences
 * @property {[number, FencedTab][]} tabs
 * @property {number[]} known
 * @property {string[]} openers the fences of the tabs that could open a popup now
 *
 * @typedef {object} FencePlatform how a browser fences the requests that come from no tab that we know
 * @property {boolean} holdsRequests whether a request waits for our listener, which can cancel it
 * @property {boolean} showsErrorPage in place of a page that was blocked
 * @property {object} [inPlaceOfBlank] what keeps a new tab's blank page out of its history
 * @property {(tabs: Scope[], workers: Scope[], known: number[], openers: Sites[]) => Rule[]} rules given the scopes, returns all rules
 * @property {() => FencedTab[]} [openers] those that could open a popup now
 * @property {() => Promise<unknown>} ready resolves when a new tab's opener would have been reported
 * @property {(tab: FencedTab, url: string) => Promise<unknown>} visit a fenced tab is about to show this page
 * @property {<T>(tab: FencedTab, work: () => Promise<T>) => Promise<T>} withGesture around trusted input
 * @property {(settle: (number: number) => Promise<void>) => void} watch adds its listeners, as the background starts
 */

/** By the hub's name for each. @type {Map<string, Sites>} */
export const fences = new Map();

/** @type {Map<number, FencedTab>} */
export const fencedTabs = new Map();

/** The tabs of which we know whether they are fenced. Kept only while some are. @type {Set<number>} */
export const knownTabs = new Set();

/** @param {string} name of a fence that a tab has */
export const tableOf = (name) => /** @type {Sites} */ (fences.get(name));

/** Whether a request passes all of a tab's fences. @param {FencedTab} tab @param {string} url @param {boolean} isPage */
export const tabLets = (tab, url, isPage) => tab.fences.every((name) => lets(tableOf(name), url, isPage));

/** @param {string[]} hosts @param {string} host */
const covers = (hosts, host) => hosts.some((each) => host === each || host.endsWith(`.${each}`));

/** The tabs that share their workers with a host, as the browser's rules match hosts. @param {string} host */
export const tabsOver = (host) => [...fencedTabs].filter(([, { hosts }]) => covers(hosts, host));

/** Returns whether it is new. @param {FencedTab} tab @param {string | undefined} url */
export function addHost(tab, url = "") {
  const host = /^https?:/.test(url) && URL.parse(url)?.hostname;
  if (!host || tab.hosts.includes(host)) return false;
  tab.hosts = [...tab.hosts.slice(1 - MAX_HOSTS), host];
  return true;
}

/** Has the next reply mention it. @param {number} number of a fenced tab @param {string} url */
export function reportBlocked(number, url) {
  const tab = heldTabAt(number) ?? heldTabAt(fencedTabs.get(number)?.opener);
  tab?.report({ kind: "blocked", origin: String(webUrlOf(url)?.origin), isPage: false });
}

/** Keys that have equal tables and ranks share their rules. @template K @param {{key: K, sites: Sites, rank: number}[]} items */
const alike = (items) =>
  [...Map.groupBy(items, ({ sites, rank }) => JSON.stringify([rank, sites])).values()].map((group) => ({
    ...group[0],
    keys: group.map(({ key }) => key),
  }));

/** @returns {Part} */
export const ownPart = () => ({
  fences: Object.fromEntries(fences),
  tabs: [...fencedTabs],
  known: [...new Set([...knownTabs, ...fencedTabs.keys()])],
  openers: (platform.fence?.openers?.() ?? []).flatMap((tab) => tab.fences).filter((name) => fences.has(name)),
});

/** @param {Part[]} parts */
export const install = (parts) => replaceRules(rulesFor(parts));

let putInForce = () => install([ownPart()]);

/** For a background that does not have the rules to itself. @param {typeof putInForce} way */
export const shareRules = (way) => void (putInForce = way);

/** @param {Part[]} parts */
function rulesFor(parts) {
  const all = parts.flatMap((part) =>
    part.tabs.map(([key, { fences: names, hosts }]) => {
      const tables = names.map((name) => part.fences[name]);
      return { key, hosts, sites: tables.length > 1 ? strictestOf(tables) : tables[0], rank: 0 };
    }),
  );
  const tabs = alike(all);
  const hosts = [...new Set(all.flatMap((tab) => tab.hosts))].map((key) => ({
    key,
    sites: strictestOf([...new Set(all.filter((tab) => covers(tab.hosts, key)).map(({ sites }) => sites))]),
    rank: key.split(".").length,
  }));
  const ofTabs = tabs.map(({ keys, sites, rank }) => ({ sites, rank, condition: { tabIds: keys } }));
  const ofWorkers = alike(hosts).map(({ keys, sites, rank }) => ({
    sites,
    rank,
    condition: { tabIds: [NO_TAB], initiatorDomains: keys },
  }));
  const known = parts.flatMap((part) => part.known);
  const openers = [...new Set(parts.flatMap((part) => part.openers.map((name) => part.fences[name])))];
  return [...ofTabs.flatMap(rulesOf), ...(platform.fence?.rules(ofTabs, ofWorkers, known, openers) ?? [])];
}

/** @type {Promise<void> | undefined} */
let queued;
let last = Promise.resolve();

/** Resolves once the present state is in force, and stored. Changes that come meanwhile share the next turn. */
export function enforce() {
  const write = async () => {
    queued = undefined;
    const stored = { version: FORMAT, run, fences: [...fences], tabs: [...fencedTabs] };
    await Promise.all([putInForce(), platform.storage.set({ fenced: stored })]);
  };
  return (queued ??= last = last.then(write, write));
}

/** Comes after the held tabs, whose proof of the browser's run holds for these numbers too. */
export async function restoreFencedTabs() {
  const stored = /** @type {any} */ ((await platform.storage.get("fenced")).fenced);
  if (![1, FORMAT].includes(stored?.version) || stored.run !== run) return;
  for (const [name, sites] of stored.fences) fences.set(name, sites);
  // In format 1, a tab had one `fence`.
  for (const [number, { fence, ...tab }] of stored.tabs) fencedTabs.set(number, { fences: [fence], ...tab });
}

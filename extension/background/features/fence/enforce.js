// Turns the fenced tabs into declarativeNetRequest rules, installs those, and stores the tabs for the next background.
import { coalesced } from "../../../lib/queue.js";
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { run } from "../../tabs/persistence.js";
import { covers, fencedTabs, fences, knownTabs, NO_TAB } from "./fenced-tabs.js";
import { rulesOnly } from "./rules-only.js";
import { rulesOf } from "./rules.js";
import { strictestOf } from "./sites.js";

const FORMAT = 2;

/**
 * @typedef {import("./sites.js").Sites} Sites
 * @typedef {import("./rules.js").Scope} Scope
 * @typedef {import("./rules.js").Rule} Rule
 * @typedef {import("./fenced-tabs.js").FencedTab} FencedTab
 *
 * @typedef {object} Part what one background has fenced. In Chromium, each identity has a background of its own
 * @property {Record<string, Sites>} fences
 * @property {[number, FencedTab][]} tabs
 * @property {number[]} known the tabs that are known to be fenced or not to be
 * @property {string[]} openers the fences of the tabs that could open a popup now
 *
 * @typedef {object} Strategy how to fence the requests of workers, and of popups that we don't know yet
 * @property {(tabs: Scope[], workers: Scope[], known: number[], openers: Sites[]) => Rule[]} rules all but the tabs' own
 * @property {() => FencedTab[]} [openers] the tabs that could open a popup now
 * @property {(tab: FencedTab, url: string) => Promise<unknown>} [visit] called before a fenced tab shows a page
 * @property {<T>(tab: FencedTab, work: () => Promise<T>, enforce: () => Promise<void>) => Promise<T>} [withGesture] wraps trusted input
 * @property {(classify: (number: number) => Promise<void>) => void} [start] adds its listeners
 */

/** With blocking `webRequest`, a new tab's requests wait until we know its opener, so only workers need rules. @type {Strategy} */
export const strategy = platform.requests.canCancel
  ? { rules: (_tabs, workers) => workers.flatMap((scope) => rulesOf(scope, platform.resourceTypes())) }
  : rulesOnly;

/** Groups keys with equal sites and ranks, so that they share rules. @template K @param {{key: K, sites: Sites, rank: number}[]} items */
const grouped = (items) =>
  [...Map.groupBy(items, ({ sites, rank }) => JSON.stringify([rank, sites])).values()].map((group) => ({
    ...group[0],
    keys: group.map(({ key }) => key),
  }));

/** @param {Part[]} parts */
function rulesFor(parts) {
  const all = parts.flatMap((part) =>
    part.tabs.map(([key, { fences: names, hosts }]) => {
      const tables = names.map((name) => part.fences[name]);
      return { key, hosts, sites: tables.length > 1 ? strictestOf(tables) : tables[0], rank: 0 };
    }),
  );
  const hosts = [...new Set(all.flatMap((tab) => tab.hosts))].map((key) => ({
    key,
    sites: strictestOf([...new Set(all.filter((tab) => covers(tab.hosts, key)).map(({ sites }) => sites))]),
    rank: key.split(".").length,
  }));
  const tabs = grouped(all).map(({ keys, sites, rank }) => ({ sites, rank, condition: { tabIds: keys } }));
  const workers = grouped(hosts).map(({ keys, sites, rank }) => ({
    sites,
    rank,
    condition: { tabIds: [NO_TAB], initiatorDomains: keys },
  }));
  const known = parts.flatMap((part) => part.known);
  const openers = [...new Set(parts.flatMap((part) => part.openers.map((name) => part.fences[name])))];
  return [
    ...tabs.flatMap((scope) => rulesOf(scope, platform.resourceTypes())),
    ...strategy.rules(tabs, workers, known, openers),
  ];
}

/** @returns {Part} */
export const ownPart = () => ({
  fences: Object.fromEntries(fences),
  tabs: [...fencedTabs],
  known: [...new Set([...knownTabs, ...fencedTabs.keys()])],
  openers: (strategy.openers?.() ?? []).flatMap((tab) => tab.fences).filter((name) => fences.has(name)),
});

/** @type {number[] | undefined} */
let installedIds;

/** Replaces all rules in one step, so that there is no moment without them. @param {Part[]} parts */
export async function install(parts) {
  const addRules = rulesFor(parts).map((rule, index) => ({ ...rule, id: index + 1 }));
  const removeRuleIds = installedIds ?? (await api.declarativeNetRequest.getSessionRules()).map(({ id }) => id);
  await api.declarativeNetRequest.updateSessionRules({ removeRuleIds, addRules });
  installedIds = addRules.map(({ id }) => id);
}

let applyRules = () => install([ownPart()]);

/** Sets how rules are applied, for a background that shares them with others. @param {typeof applyRules} apply */
export const applyRulesWith = (apply) => void (applyRules = apply);

/** Resolves once the current state is in force, and stored. */
export const enforce = coalesced(() => {
  const stored = { version: FORMAT, run, fences: [...fences], tabs: [...fencedTabs] };
  return Promise.all([applyRules(), platform.storage.set({ fenced: stored })]);
});

/** Call it after the held tabs are restored: their proof that the browser has not restarted covers these numbers too. */
export async function restoreFencedTabs() {
  const stored = /** @type {any} */ ((await platform.storage.get("fenced")).fenced);
  if (![1, FORMAT].includes(stored?.version) || stored.run !== run) return;
  for (const [name, sites] of stored.fences) fences.set(name, sites);
  // In format 1, a tab had one `fence`.
  for (const [number, { fence, ...tab }] of stored.tabs) fencedTabs.set(number, { fences: [fence], ...tab });
}

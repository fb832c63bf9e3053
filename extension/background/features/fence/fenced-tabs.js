// Which tabs are fenced, and by which fences. They are keyed by the browser's tab numbers, since a popup is fenced
// before it is held.
import { heldTabAt } from "../../tabs/held-tabs.js";
import { allows, webUrlOf } from "./sites.js";

const MAX_HOSTS = 100;
export const NO_TAB = -1;

/**
 * @typedef {import("./sites.js").Sites} Sites
 *
 * @typedef {object} FencedTab
 * @property {string[]} fences their names. A request must pass them all
 * @property {string[]} hosts of the documents that it has had, whose workers may know what it knows
 * @property {number} [opener]
 * @property {number} [closedAt]
 * @property {boolean} [mayOpenPopups] the user lets one of its sites open them without a click
 */

/** Each fence's sites, by the hub's name for the fence. @type {Map<string, Sites>} */
export const fences = new Map();

/** @type {Map<number, FencedTab>} */
export const fencedTabs = new Map();

/** The tabs that are known to be fenced or not to be. It is kept only while some tab is fenced. @type {Set<number>} */
export const knownTabs = new Set();

/** @param {string} name of a fence that a tab has */
export const tableOf = (name) => /** @type {Sites} */ (fences.get(name));

/** Whether a request passes all of a tab's fences. @param {FencedTab} tab @param {string} url @param {boolean} isPage */
export const tabAllows = (tab, url, isPage) => tab.fences.every((name) => allows(tableOf(name), url, isPage));

/** @param {string[]} hosts @param {string} host */
export const covers = (hosts, host) => hosts.some((each) => host === each || host.endsWith(`.${each}`));

/** The fenced tabs that may share workers with a host. Subdomains match, as in the browser's rules. @param {string} host */
export const tabsWithHost = (host) => [...fencedTabs].filter(([, { hosts }]) => covers(hosts, host));

/** Records a URL's host for a tab, and returns whether it is new. @param {FencedTab} tab @param {string | undefined} url */
export function addHost(tab, url = "") {
  const host = /^https?:/.test(url) && URL.parse(url)?.hostname;
  if (!host || tab.hosts.includes(host)) return false;
  tab.hosts = [...tab.hosts.slice(1 - MAX_HOSTS), host];
  return true;
}

/** Reports a blocked request in the next reply on the tab, or on its opener. @param {number} number of a fenced tab @param {string} url */
export function reportBlocked(number, url) {
  const tab = heldTabAt(number) ?? heldTabAt(fencedTabs.get(number)?.opener);
  tab?.report({ kind: "blocked", origin: String(webUrlOf(url)?.origin), isPage: false });
}

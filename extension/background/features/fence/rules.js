// Turns tables of sites into the browser's own rules, which hold whether or not the background runs.
import { api } from "../../../platform/api.js";
import { ALIASES, patternsOver, portsOf, SCHEMES } from "./sites.js";

/**
 * @typedef {import("./sites.js").Sites} Sites
 * @typedef {Omit<chrome.declarativeNetRequest.Rule, "id">} Rule
 * @typedef {chrome.declarativeNetRequest.RuleCondition} Condition
 *
 * @typedef {object} Scope the requests that one table decides on
 * @property {Sites} sites
 * @property {Condition} condition
 * @property {number} rank of two scopes that cover a request, the higher decides
 */

/** More than the labels of any host. */
export const TOP_RANK = 200;
/** The priorities of one scope's rules lie within this. */
const BAND = 4 * (TOP_RANK + 1);
export const TOP_PRIORITY = BAND * (TOP_RANK + 1);

/** A rule that names none leaves out a tab's own page. */
export const everyType = () => Object.values(api.declarativeNetRequest.ResourceType);

/**
 * `requestDomains` takes in subdomains, and the browser limits the size of an expression. So an exact host is told
 * from its subdomains by the number of its labels.
 * @param {string} key `scheme:port` @param {number} exactLabels 0 for any host
 */
function expressionFor(key, exactLabels) {
  const [scheme, port] = key.split(":");
  const host = exactLabels ? String.raw`([^./]*\.){${exactLabels - 1}}[^./:]*` : String.raw`([^/:]*|\[[^/]*\])`;
  const isDefault = port === (scheme === "https" ? "443" : "80");
  const end = port === "*" ? "(:[0-9]+)?" : isDefault ? "" : `:${port}`;
  return `^(http|ws)${scheme === "https" ? "s" : ""}://([^/]*@)?${host}${end}/`;
}

/** Whether the wider patterns say the same of all its ports. @param {Sites} sites @param {string} host @param {string} key */
function isInherited(sites, host, key) {
  const wider = patternsOver(host).find((pattern) => pattern !== host);
  if (!wider || !key.endsWith("*")) return false;
  const ofScheme = Object.entries(portsOf(sites, wider)).filter(([each]) => each.startsWith(key.slice(0, -1)));
  return ofScheme.every(([, reach]) => reach === sites[host][key]);
}

/** Hosts of one shape share a rule, since a browser takes only so many. @param {Sites} sites */
function groupsOf(sites) {
  const entries = Object.entries(sites).flatMap(([host, ports]) => {
    const domain = host.replace(/^\*\.?/, "");
    const labels = domain ? domain.split(".").length : 0;
    const shape = { isExact: domain === host, labels: host.startsWith("[") ? 0 : labels };
    const keys = Object.keys(ports).filter((key) => !isInherited(sites, host, key));
    return keys.map((key) => ({ domain, shape: { ...shape, key, reach: ports[key] } }));
  });
  const groups = Map.groupBy(entries, ({ shape }) => JSON.stringify(shape));
  return [...groups.values()].map((group) => ({ ...group[0].shape, domains: group.map(({ domain }) => domain) }));
}

/** @param {Scope} scope @returns {Rule[]} */
export function rulesOf({ sites, condition, rank }) {
  /** @type {(type: "allow" | "block", priority: number, more: Condition) => Rule} */
  const rule = (type, priority, more) => ({
    action: { type },
    priority: rank * BAND + priority + 1,
    condition: { resourceTypes: everyType(), ...condition, ...more },
  });
  const rules = groupsOf(sites).flatMap(({ isExact, labels, key, reach, domains }) => {
    const priority = 4 * (isExact ? TOP_RANK : Math.min(labels, TOP_RANK - 1)) + (key.endsWith("*") ? 0 : 1);
    const where = {
      regexFilter: expressionFor(key, isExact ? labels : 0),
      ...(domains[0] && { requestDomains: domains }),
    };
    if (reach !== "assets") return [rule(reach === "open" ? "allow" : "block", priority, where)];
    return [
      rule("block", priority, { ...where, resourceTypes: ["main_frame"] }),
      rule("allow", priority, { ...where, resourceTypes: everyType().filter((type) => type !== "main_frame") }),
    ];
  });
  return [...rules, rule("block", BAND - 2, { regexFilter: ALIASES })];
}

/** Where a content security policy can let sockets go. It has no way to except a host. @param {Sites} sites */
export function socketSourcesOf(sites) {
  return Object.entries(sites).flatMap(([host, ports]) =>
    SCHEMES.flatMap((scheme) =>
      Object.keys(ports)
        .filter((key) => key.startsWith(`${scheme}:`) && ports[key] !== "closed" && !host.startsWith("["))
        .map((key) => `${scheme.replace("http", "ws")}://${host}:${key.split(":")[1]}`),
    ),
  );
}

/** @type {number[] | undefined} */
let installed;

/** In one step, so that there is no moment without rules. @param {Rule[]} rules */
export async function replaceRules(rules) {
  const removeRuleIds = installed ?? (await api.declarativeNetRequest.getSessionRules()).map(({ id }) => id);
  const addRules = rules.map((rule, index) => ({ ...rule, id: index + 1 }));
  await api.declarativeNetRequest.updateSessionRules({ removeRuleIds, addRules });
  installed = addRules.map(({ id }) => id);
}

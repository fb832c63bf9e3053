// Turns a table of sites into declarativeNetRequest rules, which apply even while the background is unloaded.
import { ALIASES, portsOf, SCHEMES, wildcardsOf } from "./sites.js";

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

/**
 * Builds a rule's `regexFilter`. `requestDomains` includes subdomains, and the browser limits the size of a regex. So
 * an exact host is told from its subdomains by its number of labels.
 * @param {string} key `scheme:port` @param {number} exactLabels 0 for any host
 */
function expressionFor(key, exactLabels) {
  const [scheme, port] = key.split(":");
  const host = exactLabels ? String.raw`([^./]*\.){${exactLabels - 1}}[^./:]*` : String.raw`([^/:]*|\[[^/]*\])`;
  const isDefault = port === (scheme === "https" ? "443" : "80");
  const end = port === "*" ? "(:[0-9]+)?" : isDefault ? "" : `:${port}`;
  return `^(http|ws)${scheme === "https" ? "s" : ""}://([^/]*@)?${host}${end}/`;
}

/**
 * Whether a wildcard above the host already gives the same answer for all ports of this scheme.
 * @param {Sites} sites @param {string} host @param {string} key
 */
function isInherited(sites, host, key) {
  const wider = wildcardsOf(host).find((pattern) => pattern !== host);
  if (!wider || !key.endsWith("*")) return false;
  const ofScheme = Object.entries(portsOf(sites, wider)).filter(([each]) => each.startsWith(key.slice(0, -1)));
  return ofScheme.every(([, reach]) => reach === sites[host][key]);
}

/** Groups the hosts that can share a rule, since browsers limit the number of rules. @param {Sites} sites */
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

/**
 * @param {Scope} scope @param {NonNullable<Condition["resourceTypes"]>} allTypes a rule that names no types skips `main_frame`
 * @returns {Rule[]}
 */
export function rulesOf({ sites, condition, rank }, allTypes) {
  /** @type {(type: "allow" | "block", priority: number, more: Condition) => Rule} */
  const rule = (type, priority, more) => ({
    action: { type },
    priority: rank * BAND + priority + 1,
    condition: { resourceTypes: allTypes, ...condition, ...more },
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
      rule("allow", priority, { ...where, resourceTypes: allTypes.filter((type) => type !== "main_frame") }),
    ];
  });
  return [...rules, rule("block", BAND - 2, { regexFilter: ALIASES })];
}

/** The CSP sources to which WebSockets may connect. CSP can't exclude a host from a wildcard. @param {Sites} sites */
export function socketSourcesOf(sites) {
  return Object.entries(sites).flatMap(([host, ports]) =>
    SCHEMES.flatMap((scheme) =>
      Object.keys(ports)
        .filter((key) => key.startsWith(`${scheme}:`) && ports[key] !== "closed" && !host.startsWith("["))
        .map((key) => `${scheme.replace("http", "ws")}://${host}:${key.split(":")[1]}`),
    ),
  );
}

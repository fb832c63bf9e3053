// Reads a fence's table of sites, which the hub derives from the policy.

/**
 * By host (`*`, `*.example.com` or `example.com`), and then by `scheme:port` or `scheme:*`. The closest host alone
 * decides, and each has both `http:*` and `https:*`.
 * @typedef {BackgroundCommands["fence.update"]["args"]["sites"]} Sites
 * @typedef {Sites[string][string]} Reach
 */

/** From the strictest to the most open. @type {Reach[]} */
const REACHES = ["closed", "assets", "open"];
export const SCHEMES = /** @type {const} */ (["http", "https"]);

/** Matches other spellings of a host, such as `example.com.` and `[::ffff:7f00:1]`. Every fence blocks them. */
export const ALIASES = String.raw`^[a-z]+://([^/]*@)?([^/@]*\.|\[::ffff:[^/]*\])(:[0-9]+)?/`;
const IS_ALIAS = new RegExp(ALIASES);

/** `a.example` gives `*.a.example`, `*.example` and `*`. @param {string} host */
export function wildcardsOf(host) {
  const labels = host.split(".").filter((label) => label !== "*");
  return [...labels.map((_, index) => `*.${labels.slice(index).join(".")}`), "*"];
}

/** @param {Sites} sites @param {string} host or a pattern */
export const portsOf = (sites, host) =>
  sites[[host, ...wildcardsOf(host)].find((key) => Object.hasOwn(sites, key)) ?? "*"];

/** @param {Sites[string]} ports @param {string} key */
const reachAt = (ports, key) => ports[key] ?? ports[`${key.split(":")[0]}:*`];

/** A socket counts as a request to the same host and port. Null for a URL that has no server. @param {string} url */
export const webUrlOf = (url) => (/^(http|ws)s?:/.test(url) ? URL.parse(url.replace(/^ws/, "http")) : null);

/** @param {Sites} sites @param {string} url @param {boolean} isPage whether a tab is to show it */
export function allows(sites, url, isPage) {
  const parsed = webUrlOf(url);
  if (!parsed) return true;
  const port = parsed.port || (parsed.protocol === "https:" ? 443 : 80);
  const reach = reachAt(portsOf(sites, parsed.hostname), `${parsed.protocol}${port}`);
  return !IS_ALIAS.test(url) && (reach === "open" || (reach === "assets" && !isPage));
}

/** Merges tables into one that allows only what all of them allow. @param {Sites[]} tables @returns {Sites} */
export function strictestOf(tables) {
  /** @param {object[]} objects */
  const keysOf = (objects) => [...new Set(objects.flatMap(Object.keys))];
  /** @param {string} host */
  function merge(host) {
    const all = tables.map((sites) => portsOf(sites, host));
    /** @param {string} key */
    const least = (key) => REACHES[Math.min(...all.map((ports) => REACHES.indexOf(reachAt(ports, key))))];
    return Object.fromEntries(keysOf(all).map((key) => [key, least(key)]));
  }
  return Object.fromEntries(keysOf(tables).map((host) => [host, merge(host)]));
}

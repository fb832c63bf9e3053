// The fence without blocking `webRequest`, as in Chromium. The rules must cover a popup before it exists. A few kinds
// of connection bypass the rules, so response headers on a fenced tab's documents turn those off.
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { fencedTabs, NO_TAB, reportBlocked, tabAllows } from "./fenced-tabs.js";
import { rulesOf, socketSourcesOf, TOP_PRIORITY, TOP_RANK } from "./rules.js";
import { strictestOf } from "./sites.js";

/** A page may open a popup for five seconds after a click. */
const GESTURE_MS = 6000;
/** The path for CSP reports, on the page's own origin. A rule blocks it, so only we see a report. */
const REPORTS = "/.tabwarden-fence";

/**
 * @typedef {import("./rules.js").Scope} Scope
 * @typedef {import("./rules.js").Rule} Rule
 * @typedef {import("./fenced-tabs.js").FencedTab} FencedTab
 */

/** The fenced tab of each trusted input that still counts as a click. @type {Set<{tab: FencedTab}>} */
const gestures = new Set();

/** When the rules first covered each new tab. An entry lasts until the tab starts a load after that. @type {Map<number, number>} */
const newTabs = new Map();

/**
 * The rules see neither the sockets of shared and service workers, nor whose a worker from a `data:` URL is, nor what
 * the browser fetches for a sign-in or a payment, nor WebRTC.
 * @param {Scope} scope @param {chrome.declarativeNetRequest.RuleCondition["resourceTypes"]} resourceTypes @returns {Rule}
 */
function headersFor({ sites, condition }, resourceTypes) {
  const local = "http: https: blob: chrome-extension:";
  const sockets = socketSourcesOf(sites).join(" ");
  const headers = {
    "Content-Security-Policy": `worker-src ${local}; connect-src ${local} data: ${sockets}; report-uri ${REPORTS}`,
    "Permissions-Policy": "identity-credentials-get=(), payment=()",
    "Connection-Allowlist": '("*://*:*"); redirects=allow; webrtc=block',
  };
  const operation = /** @type {const} */ ("append");
  const responseHeaders = Object.entries(headers).map(([header, value]) => ({ header, value, operation }));
  const action = { type: /** @type {const} */ ("modifyHeaders"), responseHeaders };
  return { action, priority: TOP_PRIORITY + 1, condition: { ...condition, resourceTypes } };
}

/** @param {Scope[]} tabs @param {Scope[]} workers @param {number[]} known @param {Scope["sites"][]} openers @returns {Rule[]} */
function rules(tabs, workers, known, openers) {
  if (!tabs.length) return [];
  // A tab that we don't know yet is fenced like a worker, by the site that makes the request.
  const unknownTabs = workers.map(({ condition: { initiatorDomains }, ...scope }) => ({
    ...scope,
    condition: { initiatorDomains, excludedTabIds: known },
  }));
  // A sandboxed frame has no site. So while one could open a popup, every new tab is treated as a popup.
  const condition = { excludedTabIds: [NO_TAB, ...known], excludedInitiatorDomains: [api.runtime.id] };
  const newTabScopes = openers.length ? [{ sites: strictestOf(openers), rank: TOP_RANK, condition }] : [];
  return [
    ...[...unknownTabs, ...newTabScopes].flatMap((scope) => rulesOf(scope, platform.resourceTypes())),
    ...tabs.map((scope) => headersFor(scope, ["main_frame", "sub_frame", "object", "script"])),
    ...workers.map((scope) => headersFor(scope, ["script"])),
    {
      action: { type: "block" },
      priority: TOP_PRIORITY + 2,
      condition: { urlFilter: `${REPORTS}|`, resourceTypes: platform.resourceTypes() },
    },
  ];
}

/**
 * Reloads a new tab of the user's that the rules blocked as a possible popup.
 * @param {{tabId: number, frameId: number, url: string, error?: string}} failure
 * @param {(number: number) => Promise<void>} classify
 */
async function onFailedLoad({ tabId, frameId, url, error }, classify) {
  if (frameId !== 0 || error !== "net::ERR_BLOCKED_BY_CLIENT" || !newTabs.delete(tabId)) return;
  await classify(tabId);
  const own = fencedTabs.get(tabId);
  if (!own || tabAllows(own, url, true)) await api.tabs.reload(tabId).catch(() => {}); // It may have closed.
}

/** Reports a WebSocket that our CSP header blocked, which `webRequest` never sees. @param {chrome.webRequest.OnBeforeRequestDetails} report */
function onReport({ tabId, requestBody }) {
  const text = new TextDecoder().decode(requestBody?.raw?.[0]?.bytes);
  const url = /"blocked-uri":"(wss?:[^"]*)"/.exec(text)?.[1];
  if (url && fencedTabs.has(tabId)) reportBlocked(tabId, url);
  return undefined;
}

/** @type {import("./enforce.js").Strategy} */
export const rulesOnly = {
  rules,
  openers: () => [
    ...[...fencedTabs.values()].filter((tab) => tab.mayOpenPopups && !tab.closedAt),
    ...[...gestures].map(({ tab }) => tab),
  ],

  async visit(tab, primaryUrl) {
    const event = api.webRequest.onBeforeRequest;
    const reports = { urls: [`*://*${REPORTS}`], types: /** @type {"csp_report"[]} */ (["csp_report"]) };
    if (!event.hasListener(onReport)) event.addListener(onReport, reports, ["requestBody"]);
    if (!primaryUrl.startsWith("http")) return;
    tab.mayOpenPopups ||= (await api.contentSettings?.popups.get({ primaryUrl }))?.setting === "allow";
  },

  async withGesture(tab, work, enforce) {
    const gesture = { tab };
    const isCovered = () => [...gestures].some((each) => each.tab === tab);
    const wasCovered = isCovered();
    gestures.add(gesture);
    try {
      if (!wasCovered) await enforce();
      return await work();
    } finally {
      setTimeout(() => gestures.delete(gesture) && !isCovered() && enforce(), GESTURE_MS);
    }
  },

  start(classify) {
    api.tabs.onCreated.addListener(async ({ id }) => {
      if (id === undefined) return;
      newTabs.set(id, Infinity);
      await classify(id);
      if (newTabs.has(id)) newTabs.set(id, Date.now());
    });
    api.tabs.onRemoved.addListener((id) => newTabs.delete(id));
    api.webNavigation.onBeforeNavigate.addListener(({ tabId, frameId, timeStamp }) => {
      if (frameId === 0 && timeStamp > (newTabs.get(tabId) ?? Infinity)) newTabs.delete(tabId);
    });
    api.webNavigation.onErrorOccurred.addListener(
      (failure) => (fencedTabs.size || platform.hasContexts) && onFailedLoad(failure, classify),
    );
  },
};

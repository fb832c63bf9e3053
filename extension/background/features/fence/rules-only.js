// Chromium holds no request back for us, so the rules must cover a popup before it exists. And a few kinds of
// connection pass its rules by, which headers on a fenced tab's documents turn off.
import { everyType, rulesOf, socketSourcesOf, TOP_PRIORITY, TOP_RANK } from "./rules.js";
import { strictestOf } from "./sites.js";
import { enforce, fencedTabs, NO_TAB, reportBlocked, tabLets } from "./fenced-tabs.js";
import { api } from "../../../platform/api.js";
import { hasContexts } from "../../../platform/chromium/context.js";

/** A page may open a popup for five seconds after a click. */
const GESTURE_MS = 6000;
/** On the page's own origin. A rule blocks it, so only we hear a report. */
const REPORTS = "/.tabwarden-fence";

/**
 * @typedef {import("./rules.js").Scope} Scope
 * @typedef {import("./rules.js").Rule} Rule
 * @typedef {import("./fenced-tabs.js").FencedTab} FencedTab
 */

/** The fenced tab of each trusted input that still counts as a click. @type {Set<{tab: FencedTab}>} */
const gestures = new Set();

/** New tabs, and from when the rules knew each, until it starts a load after that. @type {Map<number, number>} */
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
  // A tab that we don't know yet is fenced as a worker is, by the site that asks.
  const strangers = workers.map(({ condition: { initiatorDomains }, ...scope }) => ({
    ...scope,
    condition: { initiatorDomains, excludedTabIds: known },
  }));
  // A sandboxed frame is of no site. So while one could open a popup, every new tab counts as one.
  const condition = { excludedTabIds: [NO_TAB, ...known], excludedInitiatorDomains: [api.runtime.id] };
  const newcomers = openers.length ? [{ sites: strictestOf(openers), rank: TOP_RANK, condition }] : [];
  return [
    ...[...strangers, ...newcomers].flatMap(rulesOf),
    ...tabs.map((scope) => headersFor(scope, ["main_frame", "sub_frame", "object", "script"])),
    ...workers.map((scope) => headersFor(scope, ["script"])),
    {
      action: { type: "block" },
      priority: TOP_PRIORITY + 2,
      condition: { urlFilter: `${REPORTS}|`, resourceTypes: everyType() },
    },
  ];
}

/**
 * A tab of the user's that was taken for a popup loads again.
 * @param {{tabId: number, frameId: number, url: string, error?: string}} failure
 * @param {(number: number) => Promise<void>} settle
 */
async function onFailedLoad({ tabId, frameId, url, error }, settle) {
  if (frameId !== 0 || error !== "net::ERR_BLOCKED_BY_CLIENT" || !newTabs.delete(tabId)) return;
  await settle(tabId);
  const own = fencedTabs.get(tabId);
  if (!own || tabLets(own, url, true)) await api.tabs.reload(tabId).catch(() => {}); // It may have closed.
}

/** A socket that the header has stopped never became a request. @param {chrome.webRequest.OnBeforeRequestDetails} report */
function onReport({ tabId, requestBody }) {
  const text = new TextDecoder().decode(requestBody?.raw?.[0]?.bytes);
  const url = /"blocked-uri":"(wss?:[^"]*)"/.exec(text)?.[1];
  if (url && fencedTabs.has(tabId)) reportBlocked(tabId, url);
  return undefined;
}

/** @type {import("./fenced-tabs.js").FencePlatform} */
export const fence = {
  holdsRequests: false,
  showsErrorPage: true,
  rules,
  openers: () => [
    ...[...fencedTabs.values()].filter((tab) => tab.mayOpenPopups && !tab.closedAt),
    ...[...gestures].map(({ tab }) => tab),
  ],
  // The browser tells of a new tab and of its opener in one task.
  ready: () => api.runtime.getPlatformInfo(),

  async visit(tab, primaryUrl) {
    const event = api.webRequest.onBeforeRequest;
    const reports = { urls: [`*://*${REPORTS}`], types: /** @type {"csp_report"[]} */ (["csp_report"]) };
    if (!event.hasListener(onReport)) event.addListener(onReport, reports, ["requestBody"]);
    if (!primaryUrl.startsWith("http")) return;
    tab.mayOpenPopups ||= (await api.contentSettings.popups.get({ primaryUrl })).setting === "allow";
  },

  async withGesture(tab, work) {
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

  watch(settle) {
    api.tabs.onCreated.addListener(async ({ id }) => {
      if (id === undefined) return;
      newTabs.set(id, Infinity);
      await settle(id);
      if (newTabs.has(id)) newTabs.set(id, Date.now());
    });
    api.tabs.onRemoved.addListener((id) => newTabs.delete(id));
    api.webNavigation.onBeforeNavigate.addListener(({ tabId, frameId, timeStamp }) => {
      if (frameId === 0 && timeStamp > (newTabs.get(tabId) ?? Infinity)) newTabs.delete(tabId);
    });
    api.webNavigation.onErrorOccurred.addListener(
      (failure) => (fencedTabs.size || hasContexts) && onFailedLoad(failure, settle),
    );
  },
};

// Finds out which tab a download comes from. Browsers don't say, so each download is matched by its URL with a lead:
// a response that became no page, or a page's word that it saves a file. The user's tabs leave leads too, so that a
// download of theirs is never taken for an agent's.
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { pageMessages } from "../../documents/links.js";
import { isAgentsDoing, noteRealInput } from "../../tabs/agent-activity.js";
import { ifHeld } from "../../loading/browser-events.js";
import { suggestedName } from "./file-names.js";
import { responseWatchers } from "../../loading/responses.js";
import { within } from "../../../lib/time.js";

/** A browser starts a download within moments of its lead, or not at all. */
const LEAD_MS = 10_000;
/** A link's server may take this long to answer. */
const LINK_MS = 300_000;
/** Downloads start in the order of their responses. Of leads further apart than this, the first may be a dead one. */
const IN_ORDER_MS = 3000;
/** A reply waits this long for the browser to start a download, so as to name it. */
const START_MS = 2000;
const MAX_LEADS = 500;
/** Chromium cuts a `data:` URL short. */
const MAX_KEY_LENGTH = 1000;

/**
 * @typedef {import("../../tabs/held-tabs.js").HeldTab} HeldTab
 * @typedef {import("../../loading/responses.js").ServerResponse} ServerResponse
 */

export class Lead {
  at = Date.now();
  /** Set if the agent is behind it. @type {HeldTab | undefined} */ tab;
  /** The origins that the file comes from or through, and those of the pages that asked for it. @type {string[]} */
  sources = [];
  /** Whether the agent has named the URL itself. */ isWanted = false;
  isMentioned = false;
  /** @type {PromiseWithResolvers<void>} */ ended = Promise.withResolvers();

  /**
   * @param {number} browserId @param {string} url
   * @param {{frameId?: number, response?: ServerResponse, attribute?: string, initiator?: string}} clues
   *   `attribute`: a link's `download`
   */
  constructor(browserId, url, { frameId, response, attribute, initiator }) {
    this.browserId = browserId;
    this.url = url;
    this.key = keyOf(url);
    this.frameId = frameId;
    this.response = response;
    this.attribute = attribute;
    this.name = suggestedName({ url, attribute, disposition: response?.header("content-disposition") });
    this.heldId = openers.get(browserId) ?? browserId;
    ifHeld(this.heldId, (tab) => this.#belongTo(tab, initiator));
  }

  /** @param {HeldTab} tab @param {string} [initiator] */
  #belongTo(tab, initiator) {
    const urls = [...(this.response?.via ?? []), this.url];
    this.isWanted = keyOf(urls[0]) === keyOf(tab.wantedUrl ?? "") && !isPage(initiator);
    if (!this.isWanted && (!isAgentsDoing(tab) || (this.#isTyped(initiator) && !tab.watchers.size))) return;
    const askers = this.isWanted ? [] : [tab.url, initiator ?? frameUrls.get(tab)?.get(this.frameId ?? 0)];
    const origins = [...urls, ...askers].map((url) => URL.parse(url ?? "")?.origin);
    this.sources = [...new Set(origins)].filter((origin) => origin?.startsWith("http")).map(String);
    this.tab = tab;
  }

  /** No page asked for it, so it comes from the address bar, unless an agent is waiting for a load. @param {string} [initiator] */
  #isTyped(initiator) {
    return platform.requests.namesInitiator && this.response?.type === "main_frame" && !isPage(initiator);
  }

  get isStale() {
    return Date.now() - this.at > (this.attribute === undefined || this.response ? LEAD_MS : LINK_MS);
  }
}

/** @param {string} url */
export const keyOf = (url) => url.split("#")[0].slice(0, MAX_KEY_LENGTH);

/** A sandboxed page is "null". @param {string} [initiator] */
const isPage = (initiator) => !!initiator && !/^(chrome|moz|safari-web)-extension:/.test(initiator);

/** Of new tabs that have shown no page yet. What they download is their opener's. @type {Map<number, number>} */
const openers = new Map();

api.webNavigation.onCreatedNavigationTarget?.addListener(({ tabId, sourceTabId }) => openers.set(tabId, sourceTabId));
api.tabs.onRemoved.addListener((browserId) => openers.delete(browserId));

/** By frame id. Where the browser names no initiator, a frame's page counts as it. @type {WeakMap<HeldTab, Map<number, string>>} */
const frameUrls = new WeakMap();

/** The oldest first. @type {Lead[]} */
let leads = [];

/** Hear of each new lead. One that returns true has its request cancelled. @type {Set<(lead: Lead) => boolean | void>} */
export const leadWatchers = new Set();

/** @param {Lead} lead */
function add(lead) {
  leads = [...leads.filter(({ isStale }) => !isStale).slice(1 - MAX_LEADS), lead];
  return [...leadWatchers].map((watcher) => watcher(lead)).includes(true);
}

/** Removes the leads that pass `test`, and gives them. @param {(lead: Lead) => boolean} test */
export function takeLeads(test) {
  const taken = leads.filter(test);
  leads = leads.filter((lead) => !taken.includes(lead));
  for (const lead of taken) lead.ended.resolve();
  return taken;
}

/**
 * Takes the lead of a download that the browser has started. Where it can't be told, gives the rivals as `doubtful`.
 * @param {string} url @param {number} size or less than 1, if unknown
 * @returns {{lead?: Lead, doubtful?: Lead[]}}
 */
export function matchLead(url, size) {
  const all = leads.filter((lead) => lead.key === keyOf(url) && !lead.isStale);
  const answered = narrowed(all, ({ response }) => !!response);
  const rivals = narrowed(answered, ({ response }) => size > 0 && Number(response?.header("content-length")) === size);
  const [first] = rivals;
  if (!first) return {};
  const isAlone = rivals.every(({ browserId, tab }) => browserId === first.browserId && tab === first.tab);
  const isInOrder = rivals.every(({ tab, response, at }) => tab && response && at - first.at < IN_ORDER_MS);
  if (isAlone || isInOrder || !url.startsWith("http")) return { lead: takeLeads((lead) => lead === first)[0] };
  return { doubtful: takeLeads((lead) => rivals.includes(lead)) };
}

/** Those that pass the test, or all if none does. @param {Lead[]} all @param {(lead: Lead) => boolean} test */
const narrowed = (all, test) => (all.some(test) ? all.filter(test) : all);

/** The files that a tab's pages have asked to save, and that the browser has not started on. @param {HeldTab} tab */
export const unstarted = (tab) =>
  leads.filter((lead) => lead.tab === tab && (lead.attribute !== undefined || isAttachment(lead.response)));

/** @param {ServerResponse} [response] */
export const isAttachment = (response) => /^\s*attachment/i.test(response?.header("content-disposition") ?? "");

/** Waits for the downloads that an action has asked for, so that its reply names them. @param {HeldTab} tab */
export async function mentionDownloads(tab) {
  const fresh = () => unstarted(tab).filter(({ isMentioned }) => !isMentioned);
  if (!fresh().length) return;
  const until = Date.now() + START_MS;
  // A link's lead ends when its response takes its place.
  while (fresh().length && Date.now() < until) await within(until - Date.now(), fresh()[0].ended.promise);
  for (const lead of fresh()) {
    lead.isMentioned = true;
    tab.report({ kind: "download", name: lead.name, sources: lead.sources });
  }
}

responseWatchers.add((response) => {
  const { browserId, frameId, url, via, status, initiator } = response;
  const keys = [...via, url].map(keyOf);
  /** @param {Lead} lead */
  const isAnswered = (lead) => lead.browserId === browserId && !lead.response && keys.includes(lead.key);
  const link = leads.find((lead) => isAnswered(lead) && lead.attribute !== undefined);
  takeLeads((lead) => lead === link || (isAnswered(lead) && lead.attribute === undefined));
  if ([204, 205].includes(status) && !link) return false;
  const lead = new Lead(browserId, url, { frameId, response, initiator, attribute: link?.attribute });
  lead.isMentioned = !!link?.isMentioned;
  return add(lead);
});

// A `blob:` URL, and a file from a service worker, have no response that we would see.
for (const event of [api.webNavigation.onBeforeNavigate, api.webNavigation.onErrorOccurred]) {
  event.addListener(({ tabId, frameId, url }) => {
    if (!(event === api.webNavigation.onBeforeNavigate ? /^(http|blob)/ : /^blob/).test(url)) return;
    const isKnown = leads.some((lead) => lead.browserId === tabId && lead.key === keyOf(url));
    if (!isKnown) add(new Lead(tabId, url, { frameId }));
  });
}

api.webNavigation.onCommitted.addListener(({ tabId, frameId, url }) => {
  if (frameId === 0 && url !== "about:blank") openers.delete(tabId);
  ifHeld(tabId, (tab) => frameUrls.set(tab, ((frameId && frameUrls.get(tab)) || new Map()).set(frameId, url)));
  takeLeads((lead) => lead.browserId === tabId && lead.frameId === frameId && lead.key === keyOf(url));
});

pageMessages.set("download", ({ url, name }, { tab, origin }) => {
  add(new Lead(tab.browserId, String(url), { attribute: String(name), initiator: origin }));
});

pageMessages.set("real input", (_message, { tab }) => noteRealInput(tab.id));

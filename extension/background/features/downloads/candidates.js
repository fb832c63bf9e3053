// Browsers don't say which tab a download came from. So this records candidates: responses that became no page, and
// files that a page said it would save. The user's tabs have candidates too, so that an agent never gets their files.
import { Emitter } from "../../../lib/emitter.js";
import { within } from "../../../lib/time.js";
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { pageMessages } from "../../documents/links.js";
import { loadOf } from "../../loading/browser-events.js";
import { responseReceived } from "../../loading/responses.js";
import { isAgentInControl, noteTrustedInput } from "../../tabs/agent-activity.js";
import { ifHeld } from "../../tabs/pending-tabs.js";
import { attributeToAgent, keyOf } from "./attribution.js";
import { suggestedName } from "./file-names.js";

/** A browser starts a download this soon after its response, or not at all. */
const STALE_MS = 10_000;
/** A download link's server may take this long to respond. */
const STALE_LINK_MS = 300_000;
/** An action's reply waits this long for the browser to start a download. */
const START_MS = 2000;
const MAX_CANDIDATES = 500;

/** @typedef {import("../../loading/responses.js").ServerResponse} ServerResponse */

export class Candidate {
  at = Date.now();
  /** Set only if the agent is behind the request. @type {HeldTab | undefined} */ tab;
  /** Every origin that asked for, redirected or served the file. @type {string[]} */ sources = [];
  /** Whether the agent navigated to this URL itself. */ isAgentsUrl = false;
  /** Whether the hub has been told of it. */ isReported = false;
  /** @type {PromiseWithResolvers<void>} */ removed = Promise.withResolvers();

  /**
   * @param {number} browserId @param {string} url
   * @param {{frameId?: number, response?: ServerResponse, attribute?: string, initiator?: string}} details
   *   `attribute` is a link's `download` attribute
   */
  constructor(browserId, url, { frameId, response, attribute, initiator }) {
    this.browserId = browserId;
    this.url = url;
    this.key = keyOf(url);
    this.frameId = frameId;
    this.response = response;
    this.attribute = attribute;
    this.name = suggestedName({ url, attribute, disposition: response?.header("content-disposition") });
    /** The number of the tab that would get the file. */
    this.ownerId = openers.get(browserId) ?? browserId;
    ifHeld(this.ownerId, (tab) => this.#attributeTo(tab, initiator));
  }

  /** @param {HeldTab} tab @param {string} [initiator] */
  #attributeTo(tab, initiator) {
    const { frameUrls, isAwaited: isLoadAwaited } = loadOf(tab);
    const request = {
      urls: [...(this.response?.via ?? []), this.url],
      initiator,
      frameUrl: frameUrls.get(this.frameId ?? 0),
      mayBeTyped: platform.requests.namesInitiator && this.response?.type === "main_frame",
    };
    const { url, wantedUrl } = tab;
    const found = attributeToAgent(request, { url, wantedUrl, isAgentInControl: isAgentInControl(tab), isLoadAwaited });
    if (found) Object.assign(this, found, { tab });
  }

  /** Whether the link or the server has said that this is a file to save. */
  get isFile() {
    return this.attribute !== undefined || !!this.response?.isAttachment;
  }

  get isStale() {
    return Date.now() - this.at > (this.attribute === undefined || this.response ? STALE_MS : STALE_LINK_MS);
  }
}

/** The opener of each new tab that has shown no page yet, and so gets its downloads. @type {Map<number, number>} */
const openers = new Map();

api.webNavigation.onCreatedNavigationTarget?.addListener(({ tabId, sourceTabId }) => openers.set(tabId, sourceTabId));
api.tabs.onRemoved.addListener((browserId) => openers.delete(browserId));

/** The oldest first. @type {Candidate[]} */
export let candidates = [];

/** A listener that returns true cancels the candidate's request. @type {Emitter<[Candidate]>} */
export const candidateAdded = new Emitter();

/** @param {Candidate} candidate */
function add(candidate) {
  candidates = [...candidates.filter(({ isStale }) => !isStale).slice(1 - MAX_CANDIDATES), candidate];
  return candidateAdded.emit(candidate);
}

/** Removes and returns the candidates that pass `test`. @param {(candidate: Candidate) => boolean} test */
export function takeCandidates(test) {
  const taken = candidates.filter(test);
  candidates = candidates.filter((each) => !taken.includes(each));
  for (const { removed } of taken) removed.resolve();
  return taken;
}

/** The files that a tab's pages have asked to save, and that the browser has not started. @param {HeldTab} tab */
export const unstartedFiles = (tab) => candidates.filter((each) => each.tab === tab && each.isFile);

/** Waits for the downloads that an action has requested to start, so that its reply names them. @param {HeldTab} tab */
export async function reportRequestedDownloads(tab) {
  const unreported = () => unstartedFiles(tab).filter(({ isReported }) => !isReported);
  const until = Date.now() + START_MS;
  // A link's candidate is removed when its response replaces it.
  while (unreported().length && Date.now() < until) await within(until - Date.now(), unreported()[0].removed.promise);
  for (const candidate of unreported()) {
    candidate.isReported = true;
    tab.report({ kind: "download", name: candidate.name, sources: candidate.sources });
  }
}

responseReceived.on((response) => {
  const { browserId, frameId, url, via, status, initiator } = response;
  const keys = [...via, url].map(keyOf);
  /** @param {Candidate} each */
  const isAnswered = (each) => each.browserId === browserId && !each.response && keys.includes(each.key);
  const link = candidates.find((each) => isAnswered(each) && each.attribute !== undefined);
  takeCandidates((each) => each === link || (isAnswered(each) && each.attribute === undefined));
  if ([204, 205].includes(status) && !link) return false;
  const candidate = new Candidate(browserId, url, { frameId, response, initiator, attribute: link?.attribute });
  candidate.isReported = !!link?.isReported;
  return add(candidate);
});

/** @param {{tabId: number, frameId: number, url: string}} navigation */
function addUnlessKnown({ tabId, frameId, url }) {
  const isKnown = candidates.some((each) => each.browserId === tabId && each.key === keyOf(url));
  if (!isKnown) add(new Candidate(tabId, url, { frameId }));
}

// These listen to the browser itself, since the user's tabs have no load tracker.
// `webRequest` sees no response for a `blob:` URL, or for a file from a service worker.
api.webNavigation.onBeforeNavigate.addListener(
  (details) => /^(http|blob)/.test(details.url) && addUnlessKnown(details),
);
api.webNavigation.onErrorOccurred.addListener((details) => details.url.startsWith("blob") && addUnlessKnown(details));
api.webNavigation.onCommitted.addListener(({ tabId, frameId, url }) => {
  if (frameId === 0 && url !== "about:blank") openers.delete(tabId);
  takeCandidates((each) => each.browserId === tabId && each.frameId === frameId && each.key === keyOf(url));
});

pageMessages.set("download", ({ url, name }, { tab, origin }) => {
  add(new Candidate(tab.browserId, String(url), { attribute: String(name), initiator: origin }));
});

pageMessages.set("real input", (_message, { tab }) => noteTrustedInput(tab));

// What servers answer to the loads of pages, frames and files: the status, and a demand for a password.
import { api } from "../../platform/api.js";
import { platform } from "../../platform/current.js";
import { isAgentsDoing } from "../tabs/agent-activity.js";
import { ifHeld } from "./browser-events.js";
import { heldTabAt } from "../tabs/held-tabs.js";

/**
 * @typedef {object} ServerResponse the last of a request, after all its redirects
 * @property {string} requestId
 * @property {number} browserId
 * @property {number} frameId
 * @property {"main_frame" | "sub_frame" | "other"} type
 * @property {string} method
 * @property {string} url
 * @property {string[]} via the URLs that redirected to it
 * @property {string} [initiator] the page that asked, where the browser says
 * @property {number} status
 * @property {(name: string) => string | undefined} header
 */

const MAX_REDIRECTED = 200;
const REDIRECTS = [301, 302, 303, 307, 308];
const EVERYWHERE = { urls: ["http://*/*", "https://*/*"] };

/** Hear of every tab's responses. One that returns true has the request cancelled, where the browser allows it. @type {Set<(response: ServerResponse) => boolean | void>} */
export const responseWatchers = new Set();

/** By request, the oldest first. @type {Map<string, string[]>} */
const redirects = new Map();

/** @param {any} details */
function onHeaders({ requestId, tabId, frameId, type, method, url, statusCode: status, ...details }) {
  /** @type {chrome.webRequest.HttpHeader[]} */
  const headers = details.responseHeaders ?? [];
  /** @param {string} wanted */
  const header = (wanted) => headers.find(({ name }) => name.toLowerCase() === wanted)?.value;
  const via = redirects.get(requestId) ?? [];
  if (REDIRECTS.includes(status) && header("location")) {
    redirects.set(requestId, [...via, url]);
    if (redirects.size > MAX_REDIRECTED) redirects.delete([...redirects.keys()][0]);
    return {};
  }
  const initiator = details.initiator ?? details.originUrl;
  /** @type {ServerResponse} */
  const response = { requestId, browserId: tabId, frameId, type, method, url, via, initiator, status, header };
  if (type === "main_frame") ifHeld(tabId, (tab) => tab.announce({ type: "answered", url, status }));
  return [...responseWatchers].map((watcher) => watcher(response)).includes(true) ? { cancel: true } : {};
}

/**
 * The browser would ask a person, in a dialog that holds the request for good.
 * @param {chrome.webRequest.OnAuthRequiredDetails} details
 */
function onChallenge({ tabId, type, url, scheme, realm, isProxy }) {
  if (isProxy) return {}; // A proxy's password is the user's, or another extension's, to give.
  ifHeld(tabId, (tab) => {
    if (!isAgentsDoing(tab)) return;
    /** @type {Challenge} */
    const challenge = { kind: "challenge", origin: new URL(url).origin, scheme, realm };
    if (type === "main_frame" && tab.watchers.size) tab.announce({ type: "challenged", url, challenge });
    else tab.report(challenge);
  });
  const tab = heldTabAt(tabId);
  return tab && isAgentsDoing(tab) ? { cancel: true } : {};
}

const { types, canCancel, canCancelChallenge } = platform.requests;
/** @param {boolean} isWanted @returns {"blocking"[]} */
const blocking = (isWanted) => (isWanted ? ["blocking"] : []);
api.webRequest?.onHeadersReceived.addListener(onHeaders, { ...EVERYWHERE, types }, [
  "responseHeaders",
  ...blocking(canCancel),
]);
api.webRequest?.onAuthRequired.addListener(onChallenge, EVERYWHERE, blocking(canCancelChallenge));

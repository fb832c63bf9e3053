// Decides which tab a download came from, and whether the agent is behind it. It does no I/O.
import { originOf, withoutFragment } from "../../../lib/http.js";

/** Downloads start in the order of their responses. But a candidate this much older than another may never start. */
const IN_ORDER_MS = 3000;
/** Chromium truncates a `data:` URL. */
const MAX_KEY_LENGTH = 1000;

/** @typedef {import("./candidates.js").Candidate} Candidate */

/** The part of a URL by which downloads and candidates are compared. @param {string} url */
export const keyOf = (url) => withoutFragment(url).slice(0, MAX_KEY_LENGTH);

/** A sandboxed page, whose origin is "null", counts as a page. @param {string} [initiator] */
const isPage = (initiator) => !!initiator && !/^(chrome|moz|safari-web)-extension:/.test(initiator);

/**
 * Returns undefined if the user is behind a request. Otherwise returns whether the agent navigated to the URL itself,
 * and every origin that asked for, redirected or served the file.
 * @param {{urls: string[], initiator?: string, frameUrl?: string, mayBeTyped: boolean}} request
 *   `urls` is the redirect chain. `mayBeTyped` is set for a top-level load in a browser that names initiators
 * @param {{url?: string, wantedUrl?: string, isAgentInControl: boolean, isLoadAwaited: boolean}} tab
 */
export function attributeToAgent({ urls, initiator, frameUrl, mayBeTyped }, tab) {
  const isAgentsUrl = keyOf(urls[0]) === keyOf(tab.wantedUrl ?? "") && !isPage(initiator);
  const isFromAddressBar = mayBeTyped && !isPage(initiator) && !tab.isLoadAwaited;
  if (!isAgentsUrl && (!tab.isAgentInControl || isFromAddressBar)) return undefined;
  const requesters = isAgentsUrl ? [] : [tab.url, initiator ?? frameUrl];
  const origins = [...urls, ...requesters].map(originOf).filter((origin) => origin?.startsWith("http"));
  return { isAgentsUrl, sources: [...new Set(origins)].map(String) };
}

/** Those that pass the test, or all if none does. @param {Candidate[]} all @param {(each: Candidate) => boolean} test */
const preferring = (all, test) => (all.some(test) ? all.filter(test) : all);

/**
 * Finds the candidate of a download that the browser has started. If several tabs fit, returns them as `ambiguous`.
 * @param {Candidate[]} candidates the oldest first @param {string} url @param {number} size less than 1 if unknown
 * @returns {{match?: Candidate, ambiguous?: Candidate[]}}
 */
export function matchDownload(candidates, url, size) {
  const sameUrl = candidates.filter(({ key, isStale }) => key === keyOf(url) && !isStale);
  const answered = preferring(sameUrl, ({ response }) => !!response);
  const rivals = preferring(
    answered,
    ({ response }) => size > 0 && Number(response?.header("content-length")) === size,
  );
  const [first] = rivals;
  if (!first) return {};
  const isOneTab = rivals.every(({ browserId, tab }) => browserId === first.browserId && tab === first.tab);
  const isInOrder = rivals.every(({ tab, response, at }) => tab && response && at - first.at < IN_ORDER_MS);
  return isOneTab || isInOrder || !url.startsWith("http") ? { match: first } : { ambiguous: rivals };
}

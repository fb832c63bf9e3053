// Reads files that the browser shows in its own viewer: PDFs, and JSON in Firefox. No viewer gives out its file, so it
// is fetched again from the tab's URL. Redirects are not followed, since one could lead to another origin.
import { BoundedMap } from "../../lib/bounded-map.js";
import { CommandError, hasCode, messageOf } from "../../lib/errors.js";
import { withoutFragment } from "../../lib/http.js";
import { api } from "../../platform/api.js";
import { define } from "../hub/commands.js";
import { loadOf } from "../loading/browser-events.js";
import { responseReceived } from "../loading/responses.js";
import { heldTab } from "../tabs/held-tabs.js";
import { withPage } from "./page.js";
import "../../page/effects/fetch-file.js";

/* global fileCopy */

const MAX_REMEMBERED = 200;
/** The file has to fit into one message as base64. */
const MAX_MB = 14;
const VIEWED = /^\s*(application\/pdf|[^;]*[/+]json)\s*(;|$)/i;

/** The request method of each such file, by tab and URL. @type {Map<string, string>} */
const methods = new BoundedMap(MAX_REMEMBERED);
/** The frames whose last response was a PDF, by tab and frame id. Firefox is slow to report their URL. @type {Map<string, true>} */
const pdfFrames = new BoundedMap(MAX_REMEMBERED);

/** @param {number} browserId @param {string | number} place a URL or a frame's id */
const keyOf = (browserId, place) => `${browserId} ${withoutFragment(String(place))}`;

responseReceived.on(({ browserId, frameId, type, url, method, header }) => {
  if (type === "other") return;
  const kind = VIEWED.exec(header("content-type") ?? "")?.[1].toLowerCase();
  if (kind) methods.set(keyOf(browserId, url), method);
  else methods.delete(keyOf(browserId, url));
  if (type === "sub_frame" && kind === "application/pdf") pdfFrames.set(keyOf(browserId, frameId), true);
  else pdfFrames.delete(keyOf(browserId, frameId));
});

/** @param {HeldTab} tab @param {number} frameId */
export const showsPdf = (tab, frameId) => pdfFrames.has(keyOf(tab.browserId, frameId));

/**
 * Runs `work` on a viewer that can't be scripted, and so has no gate, if the browser says that it shows a file of the
 * target's origin. The result counts only if the same document was there before and after.
 * @template T @param {CommandTarget} target @param {unknown} refusal thrown again for any other page
 * @param {(tab: HeldTab, url: string) => Promise<T>} work
 */
export async function withUnscriptableViewer(target, refusal, work) {
  if (!hasCode(refusal, "unscriptable") || target.frame) throw refusal;
  const tab = heldTab(target.tab);
  const look = () => api.webNavigation.getFrame({ tabId: tab.browserId, frameId: 0 });
  const before = await look();
  const url = URL.parse(before?.url ?? "");
  if (!url || url.origin !== target.origin || loadOf(tab).error || tab.discarded) throw refusal;
  const looksViewed = url.protocol === "blob:" || /\.(pdf|json)$/i.test(url.pathname);
  if (!methods.has(keyOf(tab.browserId, url.href)) && !looksViewed) throw refusal;
  const [committed, result] = [tab.stored.documentId, await work(tab, url.href)];
  const after = await look();
  if (after?.url === before?.url && after?.documentId === before?.documentId && tab.stored.documentId === committed) {
    return result;
  }
  throw new CommandError("moved", "The page has moved.");
}

/**
 * @param {HeldTab} tab @param {string} url @param {() => Promise<PageCommands["pdf.copy"]["result"]>} fetchAgain
 * @returns {Promise<BackgroundCommands["viewers.file"]["result"]>}
 */
async function fileAt(tab, url, fetchAgain) {
  const place = { url, title: tab.title ?? "" };
  if ((methods.get(keyOf(tab.browserId, url)) ?? "GET") !== "GET") {
    return { ...place, problem: "it answered a form, which is not sent twice" };
  }
  try {
    const { content, type } = await fetchAgain();
    const isTooLarge = content.length * 0.75 > MAX_MB * 1e6;
    return isTooLarge ? { ...place, problem: `it is over the limit of ${MAX_MB} MB` } : { ...place, content, type };
  } catch (error) {
    if (error instanceof CommandError && error.code !== "failed") throw error;
    if (url.startsWith("blob:")) return { ...place, problem: "only the page that made it can get it again" };
    return { ...place, problem: `its server did not give it again (${messageOf(error)})` };
  }
}

/** @param {HeldTab} tab @param {string} url @param {AbortSignal} signal */
async function fetchFromOutside(tab, url, signal) {
  // The background has the default profile's cookies, which are the wrong ones for a container or a private window.
  const { incognito, cookieStoreId = "firefox-default" } = /** @type {any} */ (await api.tabs.get(tab.browserId));
  const isOurs = !incognito && cookieStoreId === "firefox-default";
  const cache = isOurs ? "force-cache" : "no-store";
  return fileCopy(url, { credentials: isOurs ? "include" : "omit", redirect: "error", cache, signal });
}

define("viewers", {
  file: ({ target }, command) =>
    withPage(target, command, async (page) => {
      const url = await page.call("pdf.address");
      return url ? fileAt(page.tab, url, () => page.call("pdf.copy")) : null;
    }).catch((error) =>
      withUnscriptableViewer(target, error, (tab, url) =>
        fileAt(tab, url, () => fetchFromOutside(tab, url, command.signal)),
      ),
    ),
});

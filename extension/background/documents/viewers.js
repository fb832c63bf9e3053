// Files that the browser shows in a viewer of its own: a PDF, and in Firefox, JSON. No viewer hands its file over,
// so the file is asked for again, at the tab's own URL. A redirect could lead to another origin, and is not followed.
import { api } from "../../platform/api.js";
import { define } from "../hub/commands.js";
import { CommandError, hasCode, messageOf } from "../../lib/errors.js";
import { heldTab } from "../tabs/held-tabs.js";
import { withPage } from "./page.js";
import { responseWatchers } from "../loading/responses.js";
import "../../page/effects/fetch-file.js";

/* global fileCopy */

const MAX_REMEMBERED = 200;
/** In base64, it has to fit one message. */
const MAX_MB = 14;
const VIEWED = /^\s*(application\/pdf|[^;]*[/+]json)\s*(;|$)/i;

/** The method that brought each such file, by tab and URL. @type {Map<string, string>} */
const methods = new Map();
/** Frames whose last answer was a PDF, by tab and id: Firefox is slow to give their URL. @type {Map<string, true>} */
const pdfFrames = new Map();

/** @param {number} browserId @param {string | number} place a URL or a frame's id */
const keyOf = (browserId, place) => `${browserId} ${String(place).split("#")[0]}`;

/** @template T @param {Map<string, T>} map @param {string} key @param {T | false} value */
function remember(map, key, value) {
  map.delete(key);
  if (value) map.set(key, value);
  if (map.size > MAX_REMEMBERED) map.delete([...map.keys()][0]);
}

responseWatchers.add(({ browserId, frameId, type, url, method, header }) => {
  const kind = VIEWED.exec(header("content-type") ?? "")?.[1].toLowerCase();
  if (type !== "other") remember(methods, keyOf(browserId, url), !!kind && method);
  if (type === "sub_frame") remember(pdfFrames, keyOf(browserId, frameId), kind === "application/pdf");
});

/** @param {import("../tabs/held-tabs.js").HeldTab} tab @param {number} frameId */
export const showsPdf = (tab, frameId) => pdfFrames.has(keyOf(tab.browserId, frameId));

/**
 * For a viewer that can't be scripted, and so has no gate: runs `work` if the browser says that the tab shows such
 * a file of the target's origin. The result counts only if the same document was there before and after.
 * @template T @param {CommandTarget} target @param {unknown} refusal thrown again for any other page
 * @param {(tab: import("../tabs/held-tabs.js").HeldTab, url: string) => Promise<T>} work
 */
export async function withClosedViewer(target, refusal, work) {
  if (!hasCode(refusal, "unscriptable") || target.frame) throw refusal;
  const tab = heldTab(target.tab);
  const look = () => api.webNavigation.getFrame({ tabId: tab.browserId, frameId: 0 });
  const before = await look();
  const url = URL.parse(before?.url ?? "");
  if (!url || url.origin !== target.origin || tab.loadError || tab.discarded) throw refusal;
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
 * @param {import("../tabs/held-tabs.js").HeldTab} tab @param {string} url @param {() => Promise<PageCommands["pdf.copy"]["result"]>} fetchAgain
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

/** @param {import("../tabs/held-tabs.js").HeldTab} tab @param {string} url @param {AbortSignal} signal */
async function fetchFromOutside(tab, url, signal) {
  // Our own cookies are the default profile's, and would speak for someone else in a container or a private window.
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
      withClosedViewer(target, error, (tab, url) => fileAt(tab, url, () => fetchFromOutside(tab, url, command.signal))),
    ),
});

// Opening, locating and closing tabs.
import { CommandError } from "../../../lib/errors.js";
import { originOf } from "../../../lib/http.js";
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { discard, forceClose } from "../../documents/leaving.js";
import { LoadWatch, locate, refreshFromBrowser } from "../../documents/load-watch.js";
import { define } from "../../hub/commands.js";
import { isHeadless } from "../../hub/pairing.js";
import { loadOf } from "../../loading/browser-events.js";
import { heldTab, hold } from "../../tabs/held-tabs.js";
import { bufferEventsDuring } from "../../tabs/pending-tabs.js";
import { saveHeldTabs, whileOpening } from "../../tabs/persistence.js";

/**
 * @typedef {BackgroundCommands["fence.raise"]["args"]["fence"]} Fence
 * @typedef {{id: string, url: string, fence?: Fence} & Partial<StoredTab>} OpenRequest
 * @typedef {(request: Partial<OpenRequest>) => {isUrgent: boolean, raise: (tab: HeldTab) => Promise<unknown>}} Fencing
 */

/**
 * Opens a held tab in the background, and waits for its page.
 * @param {Fencing} fencing @param {OpenRequest} request @param {number} until
 * @returns {Promise<Arrival>}
 */
async function openTab(fencing, { url, fence, ...stored }, until) {
  const { isUrgent, raise } = fencing({ fence, ...stored });
  // Rules need a tab's number, so one whose first request they may block starts blank.
  const startsBlank = isUrgent || platform.opensBlank;
  const first = startsBlank ? "about:blank" : url;
  const watch = await bufferEventsDuring(
    whileOpening(stored, first, async () => {
      const tab = hold({ ...stored, browserId: await createInBackground(first, stored.container) });
      loadOf(tab).isOpening = true;
      tab.wantedUrl = URL.parse(url)?.href;
      return new LoadWatch(tab);
    }),
  );
  try {
    if (!stored.opener) watch.tab.wantedOrigin = originOf(url);
    const saved = saveHeldTabs();
    await fenceIn(watch.tab, raise, isUrgent);
    if (url === "about:blank") {
      watch.tab.observe({ url });
      return await saved.then(() => ({ outcome: /** @type {const} */ ("arrived") }));
    }
    if (startsBlank) await leaveBlank(watch, url);
    const [arrival] = await Promise.all([firstArrival(watch, until, raise), saved]);
    await dropBlankFromHistory(watch.tab).catch(() => {}); // The debugger is barred from some pages.
    return arrival;
  } finally {
    loadOf(watch.tab).isOpening = false;
    watch.stop();
  }
}

/** Chromium can only clear the whole history, so the blank page stays if the page has added entries. @param {HeldTab} tab */
async function dropBlankFromHistory(tab) {
  const history = await platform.devtools?.send(tab, "Page.getNavigationHistory");
  if (history?.entries.length === 2) await platform.devtools?.send(tab, "Page.resetNavigationHistory");
}

/** @param {HeldTab} tab @param {(tab: HeldTab) => Promise<unknown>} raise @param {boolean} isUrgent */
async function fenceIn(tab, raise, isUrgent) {
  try {
    await Promise.all([raise(tab), isUrgent && platform.preload.update(tab)]);
  } catch (error) {
    await closeTab(tab);
    throw error;
  }
}

/** @param {LoadWatch} watch @param {string} url */
async function leaveBlank(watch, url) {
  if (platform.opensBlank) {
    // The blank page's events may carry no URL, so they must end before the real load starts.
    await watch.waitUntilComplete();
    watch.forget();
  }
  await platform.devtools?.tryAttach(watch.tab);
  await api.tabs.update(watch.tab.browserId, { url, ...platform.replaceHistoryEntry });
}

/**
 * Waits for a new tab's first load. Browsers close the tab if that is a download, so a blank tab replaces it.
 * @param {LoadWatch} watch @param {number} until @param {(tab: HeldTab) => Promise<unknown>} raise the tab's fences
 */
async function firstArrival(watch, until, raise) {
  const { tab } = watch;
  const arrival = await watch.arrival({ until, skipBlank: true });
  if (arrival.download && tab.stored.opener) {
    await discard(tab); // Its opener gets the file.
  } else if (arrival.download) {
    const first = tab.browserId;
    tab.store({ browserId: await createInBackground("about:blank", tab.stored.container) });
    tab.observe({ url: "about:blank" });
    await raise(tab);
    await api.tabs.remove(first).catch(() => {}); // The browser may have been quicker.
  } else if (loadOf(tab).mayCloseForDownload) {
    loadOf(tab).isOpening = false;
    await refreshFromBrowser(tab); // It fails if the tab has gone all the same.
  }
  return arrival;
}

/** @param {chrome.windows.Window} window */
const minimize = ({ id = -1, state }) => state === "minimized" || api.windows.update(id, { state: "minimized" });

/** @param {string} url @param {string | undefined} container */
async function createInBackground(url, container) {
  const where = { url, ...(container && { cookieStoreId: container }) };
  const windows = (await api.windows.getAll()).filter(({ type }) => type === "normal");
  // A headless browser still draws its toolbar and tab strip for each load, unless the window is minimized.
  if (platform.worksMinimized && (await isHeadless)) await Promise.all(windows.map(minimize));
  const created = windows.length
    ? await api.tabs.create({ ...where, active: false })
    : (await api.windows.create({ ...where, focused: false }))?.tabs?.[0];
  if (created?.id === undefined) throw new Error("The browser did not open a tab.");
  return created.id;
}

/** @param {HeldTab} tab */
async function closeTab(tab) {
  if (tab.stored.shared) throw new CommandError("failed", "The tab is the user's, and only they close it.");
  await forceClose(tab);
  tab.release("closed");
}

/** Defines the commands, and returns the function that opens a tab. @param {Fencing} fencing */
export function startTabs(fencing) {
  const open = (/** @type {OpenRequest} */ request, /** @type {number} */ until) => openTab(fencing, request, until);
  define("tabs", {
    open: (request, { deadline }) => platform.preload.around(() => open(request, deadline)),
    locate: ({ tab }) => locate(heldTab(tab)),
    close: ({ tab }) => closeTab(heldTab(tab)),
    storeOwnership({ tab, backup }) {
      heldTab(tab).store({ backup });
      return saveHeldTabs();
    },
  });
  return open;
}

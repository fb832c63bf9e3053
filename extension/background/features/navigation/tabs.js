// Opening, locating and closing tabs.
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { define } from "../../hub/commands.js";
import { CommandError } from "../../../lib/errors.js";
import { whileClaiming } from "../../loading/browser-events.js";
import { fencesOf, raiseFences } from "../fence/index.js";
import { heldTab, hold } from "../../tabs/held-tabs.js";
import { saveHeldTabs, whileOpening } from "../../tabs/persistence.js";
import { discard, removeTab } from "../../documents/leaving.js";
import { askBrowser, LoadWatch, locate } from "../../documents/load-watch.js";

/** @typedef {import("../fence/index.js").Fence} Fence */

/**
 * Opens a held tab in the background, and waits for its page.
 * @param {{id: string, url: string, fence?: Fence} & Partial<import("../../tabs/held-tabs.js").StoredTab>} request
 * @param {number} until
 * @returns {Promise<Arrival>}
 */
export async function openTab({ url, fence: given, ...stored }, until) {
  const fences = given ? [given] : fencesOf(stored.opener);
  // Rules need a tab's number, so a fenced one starts blank.
  const first = fences.length || platform.opensBlank ? "about:blank" : url;
  const watch = await whileClaiming(
    whileOpening(stored, first, async () => {
      const tab = hold({ ...stored, browserId: await createInBackground(first, stored.container) });
      tab.isOpening = true;
      tab.wantedUrl = URL.parse(url)?.href;
      return new LoadWatch(tab);
    }),
  );
  try {
    if (!stored.opener) watch.tab.wantedOrigin = URL.parse(url)?.origin;
    const saved = saveHeldTabs();
    if (fences.length) await fenceIn(watch.tab, fences);
    if (url === "about:blank") {
      watch.tab.observe({ url });
      return await saved.then(() => ({ outcome: /** @type {const} */ ("arrived") }));
    }
    if (fences.length || platform.opensBlank) await leaveBlank(watch, url);
    const [arrival] = await Promise.all([firstArrival(watch, until, fences), saved]);
    return arrival;
  } finally {
    watch.tab.isOpening = false;
    watch.stop();
  }
}

/** @param {import("../../tabs/held-tabs.js").HeldTab} tab @param {Fence[]} fences */
async function fenceIn(tab, fences) {
  try {
    await Promise.all([raiseFences(tab, fences), platform.preload.update(tab)]);
  } catch (error) {
    await closeTab(tab);
    throw error;
  }
}

/** @param {LoadWatch} watch @param {string} url */
async function leaveBlank(watch, url) {
  if (platform.opensBlank) {
    // The blank page's own events may carry no URL, so they must be over first.
    await watch.standstill();
    watch.forget();
  }
  await api.tabs.update(watch.tab.browserId, { url, ...platform.fence?.inPlaceOfBlank });
}

/**
 * Browsers close a tab whose first load is a download. A blank one takes its place, in which to collect the file.
 * @param {LoadWatch} watch @param {number} until @param {Fence[]} fences
 */
async function firstArrival(watch, until, fences) {
  const { tab } = watch;
  const arrival = await watch.arrival({ until, skipBlank: true });
  if (arrival.download && tab.stored.opener) {
    await discard(tab); // The file is its opener's.
  } else if (arrival.download) {
    const first = tab.browserId;
    tab.store({ browserId: await createInBackground("about:blank", tab.stored.container) });
    tab.observe({ url: "about:blank" });
    if (fences.length) await raiseFences(tab, fences);
    await api.tabs.remove(first).catch(() => {}); // The browser may have been quicker.
  } else if (tab.mayVanish) {
    tab.isOpening = false;
    await askBrowser(tab); // It fails if the tab has gone all the same.
  }
  return arrival;
}

/** @param {string} url @param {string | undefined} container */
async function createInBackground(url, container) {
  const where = { url, ...(container && { cookieStoreId: container }) };
  const hasWindow = (await api.windows.getAll()).some((window) => window.type === "normal");
  const created = hasWindow
    ? await api.tabs.create({ ...where, active: false })
    : (await api.windows.create({ ...where, focused: false }))?.tabs?.[0];
  if (created?.id === undefined) throw new Error("The browser did not open a tab.");
  return created.id;
}

/** @param {import("../../tabs/held-tabs.js").HeldTab} tab */
async function closeTab(tab) {
  if (tab.stored.shared) throw new CommandError("failed", "The tab is the user's, and only they close it.");
  await removeTab(tab);
  tab.release("closed");
}

define("tabs", {
  open: (request, { deadline }) => platform.preload.around(() => openTab(request, deadline)),
  openFenced: (request, { deadline }) => platform.preload.around(() => openTab(request, deadline)),
  locate: ({ tab }) => locate(heldTab(tab)),
  close: ({ tab }) => closeTab(heldTab(tab)),
  storeOwnership({ tab, backup }) {
    heldTab(tab).store({ backup });
    return saveHeldTabs();
  },
});

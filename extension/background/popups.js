// Tabs that an agent's page opens. They become held tabs, and stay behind the user's.
import { api } from "../platform/api.js";
import { emit } from "./bridge.js";
import { define } from "./commands.js";
import { randomHex } from "./crypto.js";
import { pageEvents } from "./documents.js";
import { messageOf } from "./errors.js";
import { whileClaiming } from "./events.js";
import { heldTabAt, heldTabs, hold } from "./held.js";
import { LoadWatch } from "./loading.js";
import { withPage } from "./page.js";
import { openTab } from "./tabs.js";
import { within } from "./time.js";

const LOAD_MS = 10_000;
/** How far apart the page's word and the browser's event may come. */
const MEETING_MS = 1500;
const NO_OPENER =
  "The browser blocked the page's own popup, so it was opened without window.opener. If it needs that, as a " +
  "sign-in may, use safari_native_click, or have the user allow popups for this site.";

/**
 * @typedef {import("./held.js").HeldTab} HeldTab
 * @typedef {import("./loading.js").Arrival} Arrival
 */

/** Of the popups that are still loading, by id. @type {Map<string, Promise<Arrival | undefined>>} */
const arrivals = new Map();

/**
 * Tells the hub at once that a popup is coming, so that the action's reply waits for it.
 * @param {HeldTab} opener @param {(id: string) => Promise<Arrival>} open
 */
function announce(opener, open) {
  const id = randomHex(8);
  emit({ type: "tab", tab: { id, opener: opener.id } });
  const arrival = open(id).catch((error) => {
    opener.note(`The page opened a popup, which may have been a download: ${messageOf(error)}`);
    if (!heldTabs().some((tab) => tab.id === id)) emit({ type: "ended", tab: id, cause: "closed" });
    return undefined;
  });
  arrivals.set(id, arrival);
  arrival.then(() => arrivals.delete(id));
}

/**
 * No extension API posts a form, and only a page of the opener's origin posts it with that site's cookies.
 * @param {import("./documents.js").DocumentLink} link @param {string} id @param {object} form
 */
async function openByPost({ tab, origin }, id, form) {
  await openTab({ id, url: `${origin}/robots.txt`, opener: tab.id }, Date.now() + LOAD_MS);
  const command = { deadline: Date.now() + LOAD_MS, signal: AbortSignal.timeout(LOAD_MS) };
  try {
    const target = { tab: id, origin, sandboxed: false };
    const sent = await withPage(target, command, (page) => page.follow(() => page.ask("post.send", form)));
    return /** @type {Arrival} */ (sent.arrival);
  } catch (error) {
    return { outcome: /** @type {const} */ ("failed"), error: `the form may not have been sent (${messageOf(error)})` };
  }
}

pageEvents.set("popup", ({ url, post, wantsOpener }, link) => {
  if (wantsOpener) link.tab.note(NO_OPENER);
  announce(link.tab, (id) =>
    post ? openByPost(link, id, { url, ...post }) : openTab({ id, url, opener: link.tab.id }, Date.now() + LOAD_MS),
  );
});

/** The last two tabs in front, by window, the latest first. @type {Map<number, number[]>} */
const fronts = new Map();
/** Popups so new that their coming to the front is not the user's doing. @type {Set<number>} */
const fresh = new Set();

api.tabs.onActivated.addListener(({ tabId, windowId }) => {
  fronts.set(windowId, [tabId, ...(fronts.get(windowId) ?? []).slice(0, 1)]);
  if (fresh.has(tabId)) putBehind(tabId, windowId);
});

/** @param {number} browserId @param {number} windowId */
async function frontBefore(browserId, windowId) {
  const known = fronts.get(windowId)?.find((id) => id !== browserId && !fresh.has(id));
  if (known !== undefined) return known;
  const tabs = (await within(MEETING_MS, api.tabs.query({ windowId }))) ?? [];
  // A tab that opens in the background counts as accessed then, so the user's own go first.
  const rank = (/** @type {chrome.tabs.Tab} */ tab) =>
    (tab.lastAccessed ?? 0) / (heldTabAt(tab.id)?.stored.shared || !heldTabAt(tab.id) ? 1 : 2);
  return tabs.filter((tab) => tab.id !== browserId).sort((a, b) => rank(b) - rank(a))[0]?.id;
}

/** @param {number} browserId @param {number} windowId */
async function putBehind(browserId, windowId) {
  const front = await frontBefore(browserId, windowId);
  // The user may have closed it meanwhile.
  if (front !== undefined) await api.tabs.update(front, { active: true }).catch(() => {});
}

/** @param {string} id @param {HeldTab} opener @param {Promise<number | undefined>} created */
async function adopt(id, opener, created) {
  const watch = await whileClaiming(
    created.then((browserId) => {
      if (browserId === undefined) throw new Error("The browser did not say which tab it is.");
      return new LoadWatch(hold({ id, browserId, opener: opener.id }));
    }),
  );
  const { browserId } = watch.tab;
  fresh.add(browserId);
  setTimeout(() => fresh.delete(browserId), MEETING_MS);
  try {
    const seen = await within(MEETING_MS, api.tabs.get(browserId));
    if (seen?.active) await putBehind(browserId, seen.windowId);
    return await watch.arrival({ until: Date.now() + LOAD_MS, mayNotStart: true, skipBlank: true });
  } finally {
    watch.stop();
  }
}

/** @typedef {{opener: HeldTab, browserId?: number, meet: (browserId: number | undefined) => void}} Half */

/** Words of pages and events of the browser that wait for each other. @type {Set<Half>} */
const halves = new Set();

/**
 * Pairs a page's word that it opened a window with the browser's event, which has the `browserId`.
 * Gives that number to both, or `undefined` to one that stays alone.
 * @param {HeldTab} opener @param {number} [browserId] @returns {Promise<number | undefined>}
 */
async function meet(opener, browserId) {
  const isOther = (/** @type {Half} */ half) => (half.browserId === undefined) !== (browserId === undefined);
  const other = [...halves].find((half) => half.opener === opener && isOther(half));
  if (other) {
    halves.delete(other);
    other.meet(browserId ?? other.browserId);
    return browserId ?? other.browserId;
  }
  const { promise, resolve } = Promise.withResolvers();
  const half = { opener, browserId, meet: resolve };
  halves.add(half);
  return within(MEETING_MS, promise).finally(() => halves.delete(half));
}

pageEvents.set("popup opened", (_message, { tab }) => announce(tab, (id) => adopt(id, tab, meet(tab))));

/** Without the page's word, a new tab is the agent's only if no person could have opened it. @param {HeldTab} opener @param {number} browserId */
async function consider(opener, browserId) {
  const met = meet(opener, browserId);
  const [source, created] = await Promise.all([opener.browserId, browserId].map((id) => api.tabs.get(id)));
  const wasInFront =
    source.active || (created.active && (await frontBefore(browserId, created.windowId)) === source.id);
  if ((await met) !== undefined || wasInFront || opener.stored.shared || heldTabAt(browserId)) return;
  announce(opener, (id) => adopt(id, opener, Promise.resolve(browserId)));
}

/** @param {number | undefined} sourceId @param {number | undefined} browserId */
function onCreated(sourceId, browserId) {
  const opener = heldTabAt(sourceId);
  // It fails if either tab has closed, and then there is nothing to hold.
  if (opener && browserId !== undefined) whileClaiming(consider(opener, browserId)).catch(() => {});
}

// `openerTabId` is less exact: Chromium also sets it on a tab that the user opens beside another.
const { onCreatedNavigationTarget } = api.webNavigation;
if (onCreatedNavigationTarget) onCreatedNavigationTarget.addListener((made) => onCreated(made.sourceTabId, made.tabId));
else api.tabs.onCreated.addListener((made) => onCreated(made.openerTabId, made.id));

define("popups", { arrival: async ({ tab }) => arrivals.get(tab) });

// Firefox and Safari let no extension open a popup for a page. A tab of ours stands in for it, and the steps of
// page/stand-in.js go between it and its opener through here. The browser says which origin a step comes from, and
// the document that gets it checks its own, so neither window can do more to the other than a real one could.
import { messageOf } from "../../../lib/errors.js";
import { ifHeld } from "../../loading/browser-events.js";
import { heldTabs, heldTabsChanges } from "../../tabs/held-tabs.js";
import { removeTab } from "../../documents/leaving.js";
import { onNews } from "../../documents/hook-messages.js";
import { openAsPage, sendAsPage } from "./page-requests.js";
import { within } from "../../../lib/time.js";
import { api } from "../../../platform/api.js";

/** A window that is busy for longer does not hold up the steps after. */
const STEP_MS = 2000;
const DIFFERENCES =
  "The browser blocks a popup that no person clicked for, so a tab stands in for it. Its messages travel as JSON. " +
  "What either window does to the other happens a moment later, and neither can read from the other. " +
  "For a real popup, have the user allow popups for this site.";

/**
 * @typedef {import("../../tabs/held-tabs.js").HeldTab} HeldTab
 * @typedef {import("./page-requests.js").PageRequest} PageRequest
 * @typedef {{key: string, frameId: number, origin: string}} Opener the document, and its name for the popup
 */

/** The end of each popup's last step, by its opener's tab and key. @type {Map<string, Promise<unknown>>} */
const queues = new Map();

/** @param {string | undefined} opener @param {string} key @param {() => unknown} step */
function inTurn(opener, key, step) {
  const name = `${opener} ${key}`;
  const report = (/** @type {unknown} */ error) => tabOf(opener)?.note(`A popup missed a step: ${messageOf(error)}`);
  const done = Promise.resolve(queues.get(name)).then(step).catch(report);
  queues.set(name, done);
  done.then(() => queues.get(name) === done && queues.delete(name));
}

/** @param {string | undefined} id */
const tabOf = (id) => heldTabs().find((tab) => tab.id === id);

/** Runs in the extension's world, where a page can't lie about its origin. @param {string} detail @param {string} to */
function deliver(detail, to) {
  if (to === "*" || to === window.origin) window.dispatchEvent(new CustomEvent("tabwarden:stand-in", { detail }));
}

/** A window that has closed or left misses it, as a real one would. @param {HeldTab | undefined} tab @param {number} frameId @param {string} to @param {object} news */
async function tell(tab, frameId, to, news) {
  if (!tab) return;
  const target = { tabId: tab.browserId, frameIds: [frameId] };
  const script = { target, func: deliver, args: /** @type {[string, string]} */ ([JSON.stringify(news), to]) };
  await within(
    STEP_MS,
    api.scripting.executeScript({ ...script, injectImmediately: true }).catch(() => {}),
  );
}

/** @param {HeldTab} popup @param {object} state */
function tellOpener({ stored: { opener, standsIn } }, state) {
  if (!standsIn) return;
  const { key, frameId, origin } = standsIn;
  inTurn(opener, key, () => tell(tabOf(opener), frameId, origin, { key, step: { state } }));
}

/** @param {HeldTab} tab @param {string} origin of the page that asks @param {PageRequest} request */
async function go(tab, origin, request) {
  if (!/^https?:/.test(request.url) && !request.url.startsWith(`blob:${origin}/`)) return;
  const { error } = await sendAsPage(tab, origin, request);
  if (error) tab.note(`The page that its opener sent it to did not load: ${error}`);
}

onNews("stand-in", ({ key, step }, { tab, frameId, origin, sandboxed }) => {
  const from = sandboxed || !origin ? "null" : origin;
  const isFromPopup = key === "";
  const own = isFromPopup ? frameId === 0 && tab.stored.standsIn : undefined;
  if (isFromPopup && !own) return;
  const [openerId, popupKey] = own ? [tab.stored.opener, own.key] : [tab.id, String(key)];
  inTurn(openerId, popupKey, async () => {
    const popup = heldTabs().find(({ stored }) => stored.opener === openerId && stored.standsIn?.key === popupKey);
    const opener = own || popup?.stored.standsIn;
    if (!opener || (!own && (opener.origin !== from || opener.frameId !== frameId))) return;
    /** @param {string} to @param {object} passed */
    const pass = (to, passed) =>
      own
        ? tell(tabOf(openerId), opener.frameId, to, { key: popupKey, step: passed, from })
        : tell(popup, 0, to, { key: "", step: passed, from });
    if (step.message) {
      const to = step.to === "/" ? from : String(step.to);
      return to !== "null" && pass(to, { message: String(step.message) });
    }
    if (step.close) return popup && removeTab(popup);
    if (step.unread) return tab.note(`The page could not read "${step.unread}" from the other window. ${DIFFERENCES}`);
    // The rest is for windows of one origin.
    if (from !== opener.origin) return;
    if (!step.go) return pass(from, step);
    return own
      ? pass(from, { root: 0, path: ["location"], value: JSON.stringify([step.go.url]) })
      : popup && go(popup, from, step.go);
  });
});

api.webNavigation.onCommitted.addListener(({ tabId, frameId, url }) =>
  ifHeld(tabId, (tab) => {
    const origin = tab.stored.standsIn?.origin;
    if (frameId !== 0 || url === "about:blank" || url === `${origin}/robots.txt`) return;
    tellOpener(tab, { url: URL.parse(url)?.origin === origin ? url : null });
  }),
);

heldTabsChanges.addEventListener("closed", (event) => {
  const closed = /** @type {CustomEvent<HeldTab>} */ (event).detail;
  tellOpener(closed, { closed: true });
  for (const tab of heldTabs().filter(({ stored }) => stored.standsIn && stored.opener === closed.id))
    tell(tab, 0, "*", { key: "", step: { state: { closed: true } } });
});

/**
 * Opens the tab, and waits for its page and for what the opener has done to it meanwhile.
 * @param {import("../../documents/links.js").DocumentLink} link @param {string} id
 * @param {{key: string, name: string}} popup @param {PageRequest} request without a URL, the tab stays empty
 */
export async function openStandIn(link, id, { key, name }, request) {
  const { tab, frameId, origin } = link;
  tab.note(DIFFERENCES);
  /** @type {import("../../documents/early-scripts.js").EarlyCall[]} */
  const early = [{ name: "standIn.adopt", args: { name, origin }, bundles: ["standIn"] }];
  const arrival = openAsPage(link, { id, early, standsIn: { key, frameId, origin } }, request);
  inTurn(tab.id, key, () => arrival.catch(() => {})); // The caller reports it.
  await arrival;
  await queues.get(`${tab.id} ${key}`);
  return arrival;
}

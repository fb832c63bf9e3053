// Firefox and Safari let no extension open a popup for a page, so a tab of ours stands in for it. This relays the steps
// of platform/page/popup-stand-in.js between that tab and its opener. The browser reports the sender's origin, and the
// receiver checks its own, so neither window can do more to the other than a real one could.
import { messageOf } from "../../../lib/errors.js";
import { createQueue } from "../../../lib/queue.js";
import { within } from "../../../lib/time.js";
import { injectScript } from "../../../platform/api.js";
import { onHookMessage } from "../../documents/hook-messages.js";
import { forceClose } from "../../documents/leaving.js";
import { onLoad } from "../../loading/browser-events.js";
import { findTab, heldTabs, tabEvents } from "../../tabs/held-tabs.js";
import { openAsPage, sendAsPage } from "./page-requests.js";

/** A window that is busy for longer than this does not delay later steps. */
const STEP_MS = 2000;
const DIFFERENCES =
  "The browser blocks a popup that no person clicked for, so a tab stands in for it. Its messages travel as JSON. " +
  "What either window does to the other happens a moment later, and neither can read from the other. " +
  "For a real popup, have the user allow popups for this site.";

/**
 * @typedef {import("./page-requests.js").PageRequest} PageRequest
 * @typedef {{key: string, frameId: number, origin: string}} Opener the document, and its name for the popup
 */

const enqueue = createQueue();

/** @param {string | undefined} opener @param {string} key @param {() => unknown} step */
function enqueueStep(opener, key, step) {
  const report = (/** @type {unknown} */ error) => findTab(opener)?.note(`A popup missed a step: ${messageOf(error)}`);
  return enqueue(step, `${opener} ${key}`).catch(report);
}

/** Runs in the isolated world, where a page can't fake its origin. @param {string} detail @param {string} to */
function deliver(detail, to) {
  if (to === "*" || to === window.origin) window.dispatchEvent(new CustomEvent("tabwarden:stand-in", { detail }));
}

/**
 * Sends a step to a window. One that has closed or navigated misses it, as a real one would.
 * @param {HeldTab | undefined} tab @param {number} frameId @param {string} to @param {object} message
 */
async function sendStep(tab, frameId, to, message) {
  if (!tab) return;
  const delivered = injectScript(tab, frameId, { func: deliver, args: [JSON.stringify(message), to] }).catch(() => {});
  await within(STEP_MS, delivered);
}

/** @param {HeldTab} popup @param {object} state */
function tellOpener({ stored: { opener, standsIn } }, state) {
  if (!standsIn) return;
  const { key, frameId, origin } = standsIn;
  enqueueStep(opener, key, () => sendStep(findTab(opener), frameId, origin, { key, step: { state } }));
}

/** @param {HeldTab} tab @param {string} origin of the page that asks @param {PageRequest} request */
async function go(tab, origin, request) {
  if (!/^https?:/.test(request.url) && !request.url.startsWith(`blob:${origin}/`)) return;
  const { error } = await sendAsPage(tab, origin, request);
  if (error) tab.note(`The page that its opener sent it to did not load: ${error}`);
}

onHookMessage("stand-in", ({ key, step }, { tab, frameId, origin, sandboxed }) => {
  const from = sandboxed || !origin ? "null" : origin;
  const isFromPopup = key === "";
  const own = isFromPopup ? frameId === 0 && tab.stored.standsIn : undefined;
  if (isFromPopup && !own) return;
  const [openerId, popupKey] = own ? [tab.stored.opener, own.key] : [tab.id, String(key)];
  enqueueStep(openerId, popupKey, async () => {
    const popup = heldTabs().find(({ stored }) => stored.opener === openerId && stored.standsIn?.key === popupKey);
    const opener = own || popup?.stored.standsIn;
    if (!opener || (!own && (opener.origin !== from || opener.frameId !== frameId))) return;
    /** @param {string} to @param {object} passed */
    const pass = (to, passed) =>
      own
        ? sendStep(findTab(openerId), opener.frameId, to, { key: popupKey, step: passed, from })
        : sendStep(popup, 0, to, { key: "", step: passed, from });
    if (step.message) {
      const to = step.to === "/" ? from : String(step.to);
      return to !== "null" && pass(to, { message: String(step.message) });
    }
    if (step.close) return popup && forceClose(popup);
    if (step.unread) return tab.note(`The page could not read "${step.unread}" from the other window. ${DIFFERENCES}`);
    // The rest is for windows of one origin.
    if (from !== opener.origin) return;
    if (!step.go) return pass(from, step);
    return own
      ? pass(from, { root: 0, path: ["location"], value: JSON.stringify([step.go.url]) })
      : popup && go(popup, from, step.go);
  });
});

onLoad("committed", (tab, { url, origin }) => {
  const openerOrigin = tab.stored.standsIn?.origin;
  if (url === "about:blank" || url === `${openerOrigin}/robots.txt`) return;
  tellOpener(tab, { url: origin === openerOrigin ? url : null });
});

tabEvents.released.on((closed, cause) => {
  if (cause !== "closed") return;
  tellOpener(closed, { closed: true });
  for (const tab of heldTabs().filter(({ stored }) => stored.standsIn && stored.opener === closed.id))
    sendStep(tab, 0, "*", { key: "", step: { state: { closed: true } } });
});

/**
 * Opens the tab, and waits for its page and for what the opener has done to it meanwhile.
 * @param {DocumentLink} link @param {string} id
 * @param {{key: string, name: string}} popup @param {PageRequest} request without a URL, the tab stays empty
 * @param {import("./page-requests.js").OpenTab} openTab
 */
export async function openStandIn(link, id, { key, name }, request, openTab) {
  const { tab, frameId, origin } = link;
  tab.note(DIFFERENCES);
  /** @type {EarlyCall[]} */
  const early = [{ name: "standIn.adopt", args: { name, origin }, bundles: ["standIn"] }];
  const arrival = openAsPage(link, { id, early, standsIn: { key, frameId, origin } }, request, openTab);
  enqueueStep(tab.id, key, () => arrival.catch(() => {})); // The caller reports it.
  await arrival;
  await enqueueStep(tab.id, key, () => {});
  return arrival;
}

// Sends a request that a page has aimed at another tab. It is sent from a page of the same origin, since a URL that the
// extension opens would get `SameSite=Strict` cookies, and since no extension API submits a form.
import { messageOf } from "../../../lib/errors.js";
import { originOf } from "../../../lib/http.js";
import { platform } from "../../../platform/current.js";
import { loadUrl } from "../../documents/load-watch.js";
import { withPage } from "../../documents/page.js";
import { commandWithTimeout } from "../../hub/commands.js";
import { heldTab } from "../../tabs/held-tabs.js";

export const LOAD_MS = 10_000;

/** @typedef {{url: string, fields?: string[][], enctype?: string}} PageRequest with `fields`, it is a POST */
/** @typedef {(request: {id: string, url: string} & Partial<StoredTab>, until: number) => Promise<Arrival>} OpenTab */

/** The page to send from. Most sites have it, it runs no script, and loading it changes nothing. @param {string} origin */
const startOf = (origin) => `${origin}/robots.txt`;

/** @param {HeldTab} tab @param {string} origin @param {PageRequest} request @returns {Promise<Arrival>} */
export async function sendAsPage(tab, origin, request) {
  const target = { tab: tab.id, origin, sandboxed: false, right: /** @type {const} */ ("act") };
  const send = () =>
    withPage(target, commandWithTimeout(LOAD_MS), (page) => page.follow(() => page.ask("popup.load", request)));
  try {
    if (originOf(tab.url) !== origin) await loadUrl(tab, startOf(origin), Date.now() + LOAD_MS);
    return (await platform.preload.around(send, !!tab.stored.standsIn)).arrival ?? { outcome: "arrived" };
  } catch (error) {
    const what = request.fields ? "the form may not have been sent" : `navigate it to ${request.url} yourself`;
    return { outcome: "failed", error: `${what} (${messageOf(error)})` };
  }
}

/**
 * Opens a held tab for a page. Without a URL, it shows an empty page of the page's origin.
 * @param {DocumentLink} link @param {{id: string} & Partial<StoredTab>} stored
 * @param {PageRequest} request @param {OpenTab} openTab
 */
export async function openAsPage({ tab, origin }, stored, request, openTab) {
  const isOwnPage = !request.fields && request.url.startsWith(`${origin}/`);
  const family = { opener: tab.id, container: tab.stored.container };
  const open = () =>
    openTab({ ...stored, ...family, url: isOwnPage ? request.url : startOf(origin) }, Date.now() + LOAD_MS);
  const arrival = await platform.preload.around(open, !!stored.standsIn);
  return isOwnPage ? arrival : sendAsPage(heldTab(stored.id), origin, request);
}

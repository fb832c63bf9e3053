// Loads what a page has aimed at another tab. It starts from a page of the same origin, so that the request has that
// page's standing: a URL that the extension opens gets `SameSite=Strict` cookies, as if the user had typed it. And
// no extension API posts a form.
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { commandLasting } from "../../hub/commands.js";
import { messageOf } from "../../../lib/errors.js";
import { heldTab } from "../../tabs/held-tabs.js";
import { LoadWatch } from "../../documents/load-watch.js";
import { withPage } from "../../documents/page.js";
import { openTab } from "../navigation/tabs.js";

export const LOAD_MS = 10_000;

/** @typedef {{url: string, fields?: string[][], enctype?: string}} PageRequest with `fields`, it is a POST */

/** Most sites have it, it runs no script, and asking for it changes nothing. @param {string} origin */
const startOf = (origin) => `${origin}/robots.txt`;

/** @param {import("../../tabs/held-tabs.js").HeldTab} tab @param {string} origin */
async function returnTo(tab, origin) {
  const watch = new LoadWatch(tab);
  try {
    await api.tabs.update(tab.browserId, { url: startOf(origin) });
    await watch.arrival({ until: Date.now() + LOAD_MS });
  } finally {
    watch.stop();
  }
}

/** @param {import("../../tabs/held-tabs.js").HeldTab} tab @param {string} origin @param {PageRequest} request @returns {Promise<Arrival>} */
export async function sendAsPage(tab, origin, request) {
  const target = { tab: tab.id, origin, sandboxed: false, right: /** @type {const} */ ("act") };
  const send = () =>
    withPage(target, commandLasting(LOAD_MS), (page) => page.follow(() => page.ask("popup.load", request)));
  try {
    if (URL.parse(tab.url ?? "")?.origin !== origin) await returnTo(tab, origin);
    return (await platform.preload.around(send, !!tab.stored.standsIn)).arrival ?? { outcome: "arrived" };
  } catch (error) {
    const what = request.fields ? "the form may not have been sent" : `navigate it to ${request.url} yourself`;
    return { outcome: "failed", error: `${what} (${messageOf(error)})` };
  }
}

/**
 * Opens a held tab for a page. Without a URL, it shows an empty page of the page's origin.
 * @param {import("../../documents/links.js").DocumentLink} link @param {{id: string} & Partial<import("../../tabs/held-tabs.js").StoredTab>} stored
 * @param {PageRequest} request
 */
export async function openAsPage({ tab, origin }, stored, request) {
  const isOwnPage = !request.fields && request.url.startsWith(`${origin}/`);
  const family = { opener: tab.id, container: tab.stored.container };
  const open = () =>
    openTab({ ...stored, ...family, url: isOwnPage ? request.url : startOf(origin) }, Date.now() + LOAD_MS);
  const arrival = await platform.preload.around(open, !!stored.standsIn);
  return isOwnPage ? arrival : sendAsPage(heldTab(stored.id), origin, request);
}

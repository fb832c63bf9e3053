// Tabs that pass between the user and agents: shared from the popup, adopted by leave, and taken back.
import { api } from "../../../platform/api.js";
import { emit } from "../../hub/connection.js";
import { define } from "../../hub/commands.js";
import { randomHex } from "../../../lib/crypto.js";
import { detach } from "../../../platform/chromium/debugger.js";
import { ifHeld } from "../../loading/browser-events.js";
import { heldTab, heldTabAt, hold } from "../../tabs/held-tabs.js";
import { saveHeldTabs } from "../../tabs/persistence.js";
import { locate } from "../../documents/load-watch.js";
import { within } from "../../../lib/time.js";

/** @typedef {import("../../tabs/held-tabs.js").HeldTab} HeldTab */

const ANSWER_MS = 5000;

/** By tab id. @type {Map<string, (receipt: string) => void>} */
const awaitedReceipts = new Map();

/** @param {string | undefined} url */
export const siteOf = (url) => (url && /^https?:/.test(url) ? new URL(url).origin : undefined);

/** @param {chrome.tabs.Tab} seen @param {"read" | "full" | "adopted"} shared @param {string} id */
async function holdUsersTab(seen, shared, id) {
  const site = siteOf(seen.url);
  if (!site || seen.id === undefined) throw new Error("Only a web page that the extension may access can be held.");
  if (heldTabAt(seen.id)) throw new Error("An agent holds that tab already.");
  // So that a tab which we open for its page is in the same container.
  const [container] = /^firefox-container-.*/.exec(/** @type {any} */ (seen).cookieStoreId ?? "") ?? [];
  const tab = hold({ id, browserId: seen.id, shared, site, container });
  tab.observe(seen);
  await locate(tab);
  tab.store({ documentId: tab.documents.get(0)?.documentId });
  await saveHeldTabs();
  return tab;
}

/** No agent learns of it until the user hands one its receipt. @param {number} browserId @param {"read" | "full"} rights */
export const share = async (browserId, rights) => holdUsersTab(await api.tabs.get(browserId), rights, randomHex(8));

/** Asks the hub for the receipt of a shared tab. @param {HeldTab} tab */
export async function receiptFor(tab) {
  /** @type {Promise<string>} */
  const delivered = new Promise((resolve) => awaitedReceipts.set(tab.id, resolve));
  emit({ type: "share", tab: tab.id });
  const receipt = await within(ANSWER_MS, delivered).finally(() => awaitedReceipts.delete(tab.id));
  if (!receipt) throw new Error("Tabwarden gave no receipt. Start your agent, and try again.");
  return receipt;
}

/** The tab stays open, and its receipts end. @param {HeldTab} tab */
export async function takeBack(tab) {
  tab.release("taken back");
  await Promise.all([detach(tab), saveHeldTabs()]);
}

// Where the user goes next is no business of an agent that may only read.
api.tabs.onUpdated.addListener((browserId, change, { url }) =>
  ifHeld(browserId, (tab) => {
    const hasSettled = change.url !== undefined || change.status === "complete";
    if (tab.stored.shared === "read" && hasSettled && siteOf(url) !== tab.stored.site) takeBack(tab);
  }),
);

define("handover", {
  deliver: async ({ tab, receipt }) => awaitedReceipts.get(tab)?.(receipt),

  letGo: ({ tab }) => takeBack(heldTab(tab)),

  async listUsersTabs() {
    const tabs = (await api.tabs.query({})).filter((tab) => siteOf(tab.url) && !tab.incognito && !heldTabAt(tab.id));
    return tabs.map(({ id, url, title, discarded }) => ({ number: Number(id), url: String(url), title, discarded }));
  },

  async adopt({ id, number, origin }) {
    const seen = await api.tabs.get(number).catch(() => undefined);
    if (!seen || siteOf(seen.url) !== origin) throw new Error("It has closed, or left the site that was listed.");
    await holdUsersTab(seen, "adopted", id);
  },
});

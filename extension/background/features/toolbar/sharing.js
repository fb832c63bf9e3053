// Sharing: the user shares a tab from the toolbar popup or lets agents adopt one, and can take it back.
import { randomHex } from "../../../lib/crypto.js";
import { webOriginOf } from "../../../lib/http.js";
import { within } from "../../../lib/time.js";
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { locate } from "../../documents/load-watch.js";
import { define } from "../../hub/commands.js";
import { sendToHub } from "../../hub/connection.js";
import { heldTab, heldTabAt, hold } from "../../tabs/held-tabs.js";
import { ifHeld } from "../../tabs/pending-tabs.js";
import { saveHeldTabs } from "../../tabs/persistence.js";

const ANSWER_MS = 5000;

/** By tab id. @type {Map<string, (receipt: string) => void>} */
const awaitedReceipts = new Map();

/** @param {chrome.tabs.Tab} seen @param {"read" | "full" | "adopted"} shared @param {string} id */
async function holdUsersTab(seen, shared, id) {
  const site = webOriginOf(seen.url);
  if (!site || seen.id === undefined) throw new Error("Only a web page that the extension may access can be held.");
  if (heldTabAt(seen.id)) throw new Error("An agent holds that tab already.");
  // Popups that we open for this tab go into the same container.
  const [container] = /^firefox-container-.*/.exec(/** @type {any} */ (seen).cookieStoreId ?? "") ?? [];
  const tab = hold({ id, browserId: seen.id, shared, site, container });
  tab.observe(seen);
  await locate(tab);
  tab.store({ documentId: tab.documents.get(0)?.documentId });
  await saveHeldTabs();
  return tab;
}

/**
 * Holds a tab that the user shares. No agent learns of it until the user passes on its receipt.
 * @param {number} browserId @param {"read" | "full"} rights
 */
export const share = async (browserId, rights) => holdUsersTab(await api.tabs.get(browserId), rights, randomHex(8));

/** Asks the hub for the receipt of a shared tab. @param {HeldTab} tab */
export async function receiptFor(tab) {
  /** @type {Promise<string>} */
  const delivered = new Promise((resolve) => awaitedReceipts.set(tab.id, resolve));
  sendToHub({ type: "share", tab: tab.id });
  const receipt = await within(ANSWER_MS, delivered).finally(() => awaitedReceipts.delete(tab.id));
  if (!receipt) throw new Error("Tabwarden gave no receipt. Start your agent, and try again.");
  return receipt;
}

/** Releases a tab, which stays open. Its receipts stop working. @param {HeldTab} tab */
export async function takeBack(tab) {
  tab.release("taken back");
  await Promise.all([platform.devtools?.detach(tab), saveHeldTabs()]);
}

// A read-only share ends when the user leaves the site.
api.tabs.onUpdated.addListener((browserId, change, { url }) =>
  ifHeld(browserId, (tab) => {
    const hasSettled = change.url !== undefined || change.status === "complete";
    if (tab.stored.shared === "read" && hasSettled && webOriginOf(url) !== tab.stored.site) takeBack(tab);
  }),
);

define("sharing", {
  deliver: async ({ tab, receipt }) => awaitedReceipts.get(tab)?.(receipt),

  letGo: ({ tab }) => takeBack(heldTab(tab)),

  async listUsersTabs() {
    const tabs = (await api.tabs.query({})).filter(
      (tab) => webOriginOf(tab.url) && !tab.incognito && !heldTabAt(tab.id),
    );
    return tabs.map(({ id, url, title, discarded }) => ({ number: Number(id), url: String(url), title, discarded }));
  },

  async adopt({ id, number, origin }) {
    const seen = await api.tabs.get(number).catch(() => undefined);
    if (!seen || webOriginOf(seen.url) !== origin) throw new Error("It has closed, or left the site that was listed.");
    await holdUsersTab(seen, "adopted", id);
  },
});

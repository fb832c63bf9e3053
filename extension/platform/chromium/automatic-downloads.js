// Chromium stops a page's second download to ask the user, unless real input came between. So the sites of held tabs
// are allowed several, by a setting of the extension's that leaves the user's own untouched.
import { ifHeld } from "../../background/loading/browser-events.js";
import { heldTabAt, heldTabs, heldTabsChanges } from "../../background/tabs/held-tabs.js";
import { api } from "../api.js";

/** Settings can only be taken back all at once, so a few outstay their tabs. */
const MAX_LEFT_OVER = 20;

/** @type {Set<string>} */
const allowed = new Set();
let lastChange = Promise.resolve();

/** @param {() => Promise<unknown>} change */
const inTurn = (change) => void (lastChange = lastChange.then(change).then(() => {}, console.warn));

/** @param {string | undefined} url */
function allow(url) {
  const { origin, protocol, hostname, port } = URL.parse(url ?? "") ?? {};
  if (!origin || !protocol?.startsWith("http") || allowed.has(origin)) return;
  allowed.add(origin);
  const primaryPattern = `${protocol}//${hostname}:${port || (protocol === "https:" ? 443 : 80)}/*`;
  inTurn(async () => {
    const { setting } = await api.contentSettings.automaticDownloads.get({ primaryUrl: origin });
    if (setting === "ask") await api.contentSettings.automaticDownloads.set({ primaryPattern, setting: "allow" });
  });
}

function takeBack() {
  allowed.clear();
  inTurn(() => api.contentSettings.automaticDownloads.clear({}));
  for (const tab of heldTabs()) allow(tab.url);
}

export function allowSeveralDownloads() {
  takeBack(); // They outlive the browser.
  for (const event of [api.webNavigation.onBeforeNavigate, api.webNavigation.onCommitted]) {
    event.addListener(({ tabId, frameId, url }) => frameId === 0 && ifHeld(tabId, () => allow(url)));
  }
  for (const cause of ["closed", "taken back"]) {
    heldTabsChanges.addEventListener(cause, () => {
      const { length } = heldTabs();
      if (!length || cause === "taken back" || allowed.size > length + MAX_LEFT_OVER) takeBack();
    });
  }
  // A tab that the user shares, or that an unloaded background held, is on its page already.
  api.runtime.onConnect.addListener(({ sender }) => heldTabAt(sender?.tab?.id) && allow(sender?.tab?.url));
}

// Chromium prompts before a page's second download, unless there was user input in between. So the sites of held tabs
// get the "automatic downloads" permission, through an extension setting that leaves the user's own unchanged.
import { createQueue } from "../../../lib/queue.js";
import { api } from "../../../platform/api.js";
import { documentLinked } from "../../documents/links.js";
import { onLoad } from "../../loading/browser-events.js";
import { heldTabs, tabEvents } from "../../tabs/held-tabs.js";

/** Settings can only be cleared all at once, so this many may outlast their tabs. */
const MAX_LEFT_OVER = 20;

/** @type {Set<string>} */
const allowed = new Set();
const enqueueChange = createQueue();

/** @param {string | undefined} url */
function allow(url) {
  const { origin, protocol, hostname, port } = URL.parse(url ?? "") ?? {};
  if (!origin || !protocol?.startsWith("http") || allowed.has(origin)) return;
  allowed.add(origin);
  const primaryPattern = `${protocol}//${hostname}:${port || (protocol === "https:" ? 443 : 80)}/*`;
  enqueueChange(async () => {
    const setting = (await api.contentSettings?.automaticDownloads.get({ primaryUrl: origin }))?.setting;
    if (setting === "ask") await api.contentSettings.automaticDownloads.set({ primaryPattern, setting: "allow" });
  }).catch(console.warn);
}

function reset() {
  allowed.clear();
  enqueueChange(() => api.contentSettings.automaticDownloads.clear({})).catch(console.warn);
  for (const tab of heldTabs()) allow(tab.url);
}

export function allowAutomaticDownloads() {
  reset(); // The settings survive a restart of the browser.
  onLoad("started", (_tab, { url }) => allow(url));
  onLoad("committed", (_tab, { url }) => allow(url));
  tabEvents.released.on((_tab, cause) => {
    const { length } = heldTabs();
    if (!length || cause === "taken back" || allowed.size > length + MAX_LEFT_OVER) reset();
  });
  // A tab that the user shares, or that an unloaded background held, is on its page already.
  documentLinked.on(({ port }) => allow(port.sender?.tab?.url));
}

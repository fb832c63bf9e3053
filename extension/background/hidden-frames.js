// Prepares each new document of an agent's own tab for frames while hidden. It has to come before the page's
// scripts: a frame that they have already asked the browser for is out of our reach.
import { api } from "../platform/api.js";
import { ifHeld } from "./events.js";

const FILES = ["page/main/frames.js", "page/main/observers.js", "page/main/presence.js"];

api.webNavigation.onCommitted.addListener(({ tabId, frameId, url }) =>
  ifHeld(tabId, (tab) => {
    if (tab.stored.shared || !url.startsWith("http")) return;
    if (frameId !== 0 && new URL(url).origin !== URL.parse(tab.url ?? "")?.origin) return;
    const target = { tabId, frameIds: [frameId] };
    // A page that can't be scripted says so at its first command.
    api.scripting.executeScript({ target, files: FILES, world: "MAIN", injectImmediately: true }).catch(() => {});
  }),
);

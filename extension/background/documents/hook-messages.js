// What the hooks in a page's own world have to say, by way of page/effects/hook-relay.js. It is the page's word; only where it
// comes from is the browser's.
import { api } from "../../platform/api.js";
import { pageMessages } from "./links.js";
import { ifHeld } from "../loading/browser-events.js";

/** @typedef {{tab: import("../tabs/held-tabs.js").HeldTab, frameId: number, origin?: string, sandboxed: boolean}} Source */

/** @type {Map<unknown, (news: any, source: Source) => void>} */
const handlers = new Map();

/** @param {string} topic @param {(news: any, source: Source) => void} handler */
export const onNews = (topic, handler) => void handlers.set(topic, handler);

pageMessages.set("news", ({ news }, link) => handlers.get(news?.topic)?.(news, link));

api.runtime.onMessage.addListener((message, { tab, frameId = 0, url, origin }) => {
  const handler = handlers.get(message?.news?.topic);
  if (!handler || tab?.id === undefined) return;
  const sandboxed = origin === "null";
  const place = { frameId, sandboxed, origin: sandboxed ? URL.parse(url ?? "")?.origin : origin };
  ifHeld(tab.id, (held) => handler(message.news, { tab: held, ...place }));
});

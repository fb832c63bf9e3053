// Has every document of a tab, present or to come, swallow trusted input, except the one that is given the password.
// It does without a debugger what input-shield.js does with one.
import { api } from "../../../platform/api.js";
import { randomHex } from "../../../lib/crypto.js";
import { within } from "../../../lib/time.js";

const FILES = ["page/input/shield.js"];
/** Only a registered script comes ahead of a new page's own. It can't be registered for one tab. */
const FOR_ARRIVALS = /** @type {chrome.scripting.RegisteredContentScript} */ ({
  id: "shield",
  js: FILES,
  matches: ["<all_urls>"],
  runAt: "document_start",
  allFrames: true,
  matchOriginAsFallback: true,
  persistAcrossSessions: false,
});
/** A frame that is busy for longer takes no input meanwhile either. */
const FRAME_MS = 1000;

/** @type {Set<DocumentShield>} */
const raised = new Set();
/** @type {Promise<unknown>} */
let lastChange = Promise.resolve();

/** Has the script registered just while a shield is up. The browser is asked, since it outlives the background. */
function register() {
  const change = async () => {
    const filter = { ids: [FOR_ARRIVALS.id] };
    const isRegistered = (await api.scripting.getRegisteredContentScripts(filter)).length > 0;
    if (raised.size && !isRegistered) await api.scripting.registerContentScripts([FOR_ARRIVALS]);
    if (!raised.size && isRegistered) await api.scripting.unregisterContentScripts(filter);
  };
  return (lastChange = lastChange.then(change, change));
}

api.runtime.onConnect.addListener((port) => {
  if (port.name !== "shield") return;
  const tab = port.sender?.tab;
  // A popup can come to the front under the input.
  const keeper = [...raised].find((each) => each.tab.browserId === tab?.id || tab?.active);
  if (keeper) return void keeper.ports.push(port);
  port.disconnect();
  if (!raised.size) register();
});

export class DocumentShield {
  password = `tabwarden:${randomHex(16)}`;
  /** @type {chrome.runtime.Port[]} */
  ports = [];
  #hasEnded = false;

  /** @param {import("../../tabs/held-tabs.js").HeldTab} tab */
  constructor(tab) {
    this.tab = tab;
  }

  async begin() {
    if (this.#hasEnded) return;
    raised.add(this);
    await register();
    const frames = (await api.webNavigation.getAllFrames({ tabId: this.tab.browserId })) ?? [];
    await Promise.all(frames.map(({ frameId }) => within(FRAME_MS, this.#enter(frameId))));
  }

  /** @param {number} frameId */
  async #enter(frameId) {
    const where = { target: { tabId: this.tab.browserId, frameIds: [frameId] }, injectImmediately: true };
    /** @param {string} password */
    const func = (password) => void (/** @type {any} */ (globalThis).shield?.obey(password));
    try {
      await api.scripting.executeScript({ ...where, files: FILES });
      await api.scripting.executeScript({ ...where, func, args: [this.password] });
    } catch {
      // Frames come and go, and some can't be scripted.
    }
  }

  async end() {
    this.#hasEnded = true;
    if (!raised.delete(this)) return;
    for (const port of this.ports) port.disconnect();
    await within(FRAME_MS, register());
  }
}

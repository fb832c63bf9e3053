// Raises the input shield (page/input/shield.js) through content scripts, for input through the operating system.
import { coalesced } from "../../../lib/queue.js";
import { within } from "../../../lib/time.js";
import { scriptsOf } from "../../../page/bundles.js";
import { api, injectScript } from "../../../platform/api.js";

const FILES = scriptsOf("shield").isolated;
/** Only a registered script runs before a new page's own, and it can't be registered for one tab alone. */
const FOR_NEW_DOCUMENTS = /** @type {chrome.scripting.RegisteredContentScript} */ ({
  id: "shield",
  js: FILES,
  matches: ["<all_urls>"],
  runAt: "document_start",
  allFrames: true,
  matchOriginAsFallback: true,
  persistAcrossSessions: false,
});
/** How long to wait for a frame. One that is busy for longer can't handle input meanwhile either. */
const FRAME_MS = 1000;

/** @type {Set<ContentScriptShield>} */
const raised = new Set();

/** Keeps the script registered only while a shield is up. A registration outlives the background. */
const register = coalesced(async () => {
  const filter = { ids: [FOR_NEW_DOCUMENTS.id] };
  const isRegistered = (await api.scripting.getRegisteredContentScripts(filter)).length > 0;
  if (raised.size && !isRegistered) await api.scripting.registerContentScripts([FOR_NEW_DOCUMENTS]);
  if (!raised.size && isRegistered) await api.scripting.unregisterContentScripts(filter);
});

/** @param {chrome.runtime.Port} port from a shielded document */
export function acceptShield(port) {
  const tab = port.sender?.tab;
  // An active tab is shielded too, since a popup can come to the front while the input is on its way.
  const owner = [...raised].find((each) => each.tab.browserId === tab?.id || tab?.active);
  if (owner) return void owner.ports.push(port);
  port.disconnect();
  if (!raised.size) register();
}

export class ContentScriptShield {
  /** @type {chrome.runtime.Port[]} */
  ports = [];
  #hasEnded = false;

  /** @param {HeldTab} tab @param {string} password */
  constructor(tab, password) {
    this.tab = tab;
    this.password = password;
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
    /** @param {string} password */
    const func = (password) => void (/** @type {any} */ (globalThis).shield?.lowerOn(password));
    try {
      await injectScript(this.tab, frameId, { files: FILES });
      await injectScript(this.tab, frameId, { func, args: [this.password] });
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

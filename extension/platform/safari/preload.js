// Safari runs a script ahead of a page's own only if it is registered for a URL, in every tab. So the script first
// finds out whether its document is ours (page/claim.js), and in any other it does nothing.
import { randomHex } from "../../lib/crypto.js";
import { RELAY, callsOf, dialogsCall, filesOf } from "../../background/documents/early-scripts.js";
import { ifHeld } from "../../background/loading/browser-events.js";
import { heldTabs, heldTabsChanges } from "../../background/tabs/held-tabs.js";
import { api } from "../api.js";

/** For a load whose end we never hear of. */
const EXPECT_MS = 10_000;
const CLAIM = "platform/page/safari-restore-calls.js";
const EVERYWHERE = ["http://*/*", "https://*/*"];

/** @typedef {"top" | "frames" | "popup"} Expected */

/** The loads that are under way. @type {Map<unknown, {kind: Expected, timer: number}>} */
const expected = new Map();
/** The sites that held tabs have shown, as patterns. @type {Set<string>} */
const sites = new Set();
let registered = { json: "[]", ids: /** @type {string[]} */ ([]) };
/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/** @returns {chrome.scripting.RegisteredContentScript[]} */
function wanted() {
  const kinds = [...new Set([...expected.values()].map(({ kind }) => kind))].sort();
  const calls = [dialogsCall(), ...heldTabs().flatMap(callsOf)];
  const files = kinds.includes("popup") ? filesOf(calls, "standIn") : filesOf(calls);
  const hints = kinds.map((kind) => `platform/page/safari-expect-${kind}.js`);
  const matches = hints.length ? EVERYWHERE : [...sites];
  const common = {
    matches,
    runAt: /** @type {const} */ ("document_start"),
    allFrames: true,
    persistAcrossSessions: false,
  };
  const scripts = [
    { ...common, id: "relay", js: [RELAY] },
    { ...common, id: "early", js: [...hints, CLAIM, ...files], world: /** @type {const} */ ("MAIN") },
  ];
  return matches.length ? scripts : [];
}

/** The new scripts come before the old ones go. An update in place leaves a moment with neither. */
async function register() {
  const scripts = wanted();
  if (JSON.stringify(scripts) === registered.json) return;
  const added = scripts.map((script) => ({ ...script, id: `${script.id}-${randomHex(4)}` }));
  if (added.length) await api.scripting.registerContentScripts(added);
  const { ids } = registered;
  registered = { json: JSON.stringify(scripts), ids: added.map(({ id }) => id) };
  if (ids.length) await api.scripting.unregisterContentScripts({ ids });
}

/** Without the scripts, the calls still come as a document commits. @param {() => Promise<unknown>} step */
const enqueue = (step) => (queue = queue.then(step).catch(console.warn));
const update = () => enqueue(register);

/** @param {unknown} key @param {Expected} kind */
function expect(key, kind) {
  clearTimeout(expected.get(key)?.timer);
  expected.set(key, { kind, timer: setTimeout(forget, EXPECT_MS, key) });
  return update();
}

/** @param {unknown} key */
function forget(key) {
  clearTimeout(expected.get(key)?.timer);
  return expected.delete(key) && update();
}

/** @param {string | undefined} url */
function noteSite(url) {
  const parsed = URL.parse(url ?? "");
  if (parsed?.protocol.startsWith("http")) sites.add(`${parsed.protocol}//${parsed.hostname}/*`);
}

/** @type {import("../../background/documents/early-scripts.js").Preload} */
export const preload = {
  files: ["platform/page/safari-save-calls.js"],
  update,

  async around(load, standsIn) {
    const keys = [{}, {}];
    await Promise.all([expect(keys[0], standsIn ? "popup" : "top"), expect(keys[1], "frames")]);
    try {
      return await load();
    } finally {
      await Promise.all(keys.map(forget));
    }
  },

  done(tab, frameId, url) {
    noteSite(url);
    if (!forget(`${tab.id} ${frameId}`)) update();
  },

  watch() {
    // Those of an earlier background.
    enqueue(() => api.scripting.unregisterContentScripts());
    api.webNavigation.onBeforeNavigate.addListener(({ tabId, frameId, url }) =>
      ifHeld(tabId, (tab) => {
        if (tab.stored.shared || !url.startsWith("http")) return;
        expect(`${tab.id} ${frameId}`, frameId ? "frames" : tab.stored.standsIn ? "popup" : "top");
        if (!frameId) expect(tab.id, "frames");
      }),
    );
    api.webNavigation.onErrorOccurred.addListener(({ tabId, frameId }) =>
      ifHeld(tabId, (tab) => forget(`${tab.id} ${frameId}`)),
    );
    api.tabs.onUpdated.addListener(
      (tabId, { status }) => status === "complete" && ifHeld(tabId, (tab) => forget(tab.id)),
    );
    heldTabsChanges.addEventListener("change", () => {
      if (!heldTabs().length) sites.clear();
      for (const tab of heldTabs()) noteSite(tab.url);
      for (const key of expected.keys())
        if (typeof key === "string" && !heldTabs().some(({ id }) => key.startsWith(id))) forget(key);
      update();
    });
  },
};

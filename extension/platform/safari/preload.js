// Safari runs a script before a page's own only if it is registered for a URL, in every tab. So the script first checks
// whether its document is in a held tab (platform/page/safari-restore-calls.js), and otherwise does nothing.
import { randomHex } from "../../lib/crypto.js";
import { WEB_URLS } from "../../lib/http.js";
import { createQueue } from "../../lib/queue.js";
import { scriptsOf } from "../../page/bundles.js";
import { api } from "../api.js";

/** A load whose end is never reported stops being expected after this long. */
const EXPECT_MS = 10_000;
const RESTORE_CALLS = "platform/page/safari-restore-calls.js";

/** @typedef {"top" | "frames" | "popup"} Expected */

/** The loads that are under way. @type {Map<unknown, {kind: Expected, timer: number}>} */
const expected = new Map();
/** The sites that held tabs have shown, as patterns. @type {Set<string>} */
const sites = new Set();
let registered = { json: "[]", ids: /** @type {string[]} */ ([]) };
/** @type {Host} */
let host;
const enqueue = createQueue();

/** @returns {chrome.scripting.RegisteredContentScript[]} */
function wanted() {
  const { earlyCallsOf, dialogsCall, filesOf, heldTabs } = host;
  const kinds = [...new Set([...expected.values()].map(({ kind }) => kind))].sort();
  const calls = [dialogsCall(), ...heldTabs().flatMap(earlyCallsOf)];
  const files = kinds.includes("popup") ? filesOf(calls, "standIn") : filesOf(calls);
  const hints = kinds.map((kind) => `platform/page/safari-expect-${kind}.js`);
  const matches = hints.length ? WEB_URLS : [...sites];
  const common = {
    matches,
    runAt: /** @type {const} */ ("document_start"),
    allFrames: true,
    persistAcrossSessions: false,
  };
  const scripts = [
    { ...common, id: "relay", js: scriptsOf("channel").isolated },
    { ...common, id: "early", js: [...hints, RESTORE_CALLS, ...files], world: /** @type {const} */ ("MAIN") },
  ];
  return matches.length ? scripts : [];
}

/** Registers the new scripts before removing the old ones. An update in place leaves a moment with neither. */
async function register() {
  const scripts = wanted();
  if (JSON.stringify(scripts) === registered.json) return;
  const added = scripts.map((script) => ({ ...script, id: `${script.id}-${randomHex(4)}` }));
  if (added.length) await api.scripting.registerContentScripts(added);
  const { ids } = registered;
  registered = { json: JSON.stringify(scripts), ids: added.map(({ id }) => id) };
  if (ids.length) await api.scripting.unregisterContentScripts({ ids });
}

/** If registering fails, the calls are still injected when a document commits. */
const update = () => enqueue(register).catch(console.warn);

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

/** @type {import("../common.js").Preload} */
export const preload = {
  files: ["platform/page/safari-save-calls.js"],
  update,

  async around(load, standsIn) {
    const keys = [{}, {}]; // Two unique keys, under which this load's registrations are removed again.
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
};

/** @param {Host} given */
export function startPreload(given) {
  host = given;
  // An earlier background may have left scripts registered.
  enqueue(() => api.scripting.unregisterContentScripts()).catch(console.warn);
  host.onFrameLoad("started", (tab, { frameId, url }) => {
    if (tab.stored.shared || !url.startsWith("http")) return;
    expect(`${tab.id} ${frameId}`, frameId ? "frames" : tab.stored.standsIn ? "popup" : "top");
    if (!frameId) expect(tab.id, "frames");
  });
  host.onFrameLoad("failed", (tab, { frameId }) => forget(`${tab.id} ${frameId}`));
  host.onFrameLoad("complete", (tab) => forget(tab.id));
  host.tabEvents.changed.on(() => {
    const tabs = host.heldTabs();
    if (!tabs.length) sites.clear();
    for (const tab of tabs) noteSite(tab.url);
    for (const key of expected.keys())
      if (typeof key === "string" && !tabs.some(({ id }) => key.startsWith(id))) forget(key);
    update();
  });
}

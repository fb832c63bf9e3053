// The debugger runs a script at the start of each document of one tab.
import { devtools, isAttached } from "./debugger.js";
import { filesOf } from "../../background/documents/early-scripts.js";
import { ifHeld } from "../../background/loading/browser-events.js";
import { within } from "../../lib/time.js";
import { api } from "../api.js";

/** The browser holds the debugger's commands back while a page loads. */
const ANSWER_MS = 2000;

/** @typedef {import("../../background/tabs/held-tabs.js").HeldTab} HeldTab */

/** The calls that each tab's script makes, and its id. @type {WeakMap<HeldTab, {calls: string, id: Promise<string | void>}>} */
const scripts = new WeakMap();

/** @param {string} file */
const read = async (file) => (await fetch(api.runtime.getURL(file))).text();

/** @param {import("../../background/documents/early-scripts.js").EarlyCall[]} calls */
async function sourceOf(calls) {
  const files = await Promise.all(filesOf(calls).map(read));
  const isOwn =
    "({ origin, inFrames }) => !origin || (origin === window.origin && (inFrames ? window !== top : !frameElement))";
  return `{
    const calls = ${JSON.stringify(calls)}.filter(${isOwn});
    if (calls.length) {
      window[Symbol.for("tabwarden.start")] = calls;
      ${files.join("\n")}
    }
  }`;
}

/** Dialogs need no script, since the debugger hears of them. @param {HeldTab} tab */
async function update(tab) {
  const calls = tab.stored.early ?? [];
  const earlier = isAttached(tab) ? scripts.get(tab) : undefined;
  if (JSON.stringify(calls) === (earlier?.calls ?? "[]")) return;
  const replace = async () => {
    const identifier = await earlier?.id;
    if (identifier) await devtools(tab, "Page.removeScriptToEvaluateOnNewDocument", { identifier });
    if (!calls.length) return undefined;
    const source = await sourceOf(calls);
    await devtools(tab, "Page.enable");
    return (await devtools(tab, "Page.addScriptToEvaluateOnNewDocument", { source })).identifier;
  };
  // Without the debugger, the calls still come as the document commits.
  const id = replace().catch(() => void scripts.delete(tab));
  scripts.set(tab, { calls: JSON.stringify(calls), id });
  await within(ANSWER_MS, id);
}

/** @type {import("../../background/documents/early-scripts.js").Preload} */
export const preload = {
  files: [],
  update,
  around: (load) => load(),
  // The script ends with the debugger's attachment, which a page may have cost us.
  done: (tab, frameId) => void (frameId === 0 && update(tab)),
  watch: () => api.debugger.onDetach.addListener(({ tabId }) => tabId && ifHeld(tabId, (tab) => scripts.delete(tab))),
};

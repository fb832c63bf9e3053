// The debugger runs a script at the start of each document of one tab.
import { within } from "../../lib/time.js";
import { readFile } from "../api.js";
import { debuggerDetached, debuggerStateOf, isAttached, sendCommand } from "./debugger.js";

/** Chromium delays debugger commands while a page loads. */
const ANSWER_MS = 2000;

/** @type {Host} */
let host;

/** @param {Host} given */
export const startPreload = (given) => void (host = given);

/** @param {HeldTab} tab */
const forget = (tab) => void (debuggerStateOf(tab).preload = undefined);

debuggerDetached.on(forget);

/** @param {EarlyCall[]} calls */
async function sourceOf(calls) {
  const files = await Promise.all(host.filesOf(calls).map(readFile));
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

/** Replaces the tab's script. The dialog hooks are left out, since the debugger reports dialogs. @param {HeldTab} tab */
async function update(tab) {
  const calls = tab.stored.early ?? [];
  const earlier = isAttached(tab) ? debuggerStateOf(tab).preload : undefined;
  if (JSON.stringify(calls) === (earlier?.calls ?? "[]")) return;
  const replace = async () => {
    const identifier = await earlier?.id;
    if (identifier) await sendCommand(tab, "Page.removeScriptToEvaluateOnNewDocument", { identifier });
    if (!calls.length) return undefined;
    const source = await sourceOf(calls);
    await sendCommand(tab, "Page.enable");
    return (await sendCommand(tab, "Page.addScriptToEvaluateOnNewDocument", { source })).identifier;
  };
  // Without the debugger, the calls still come as the document commits.
  const id = replace().catch(() => forget(tab));
  debuggerStateOf(tab).preload = { calls: JSON.stringify(calls), id };
  await within(ANSWER_MS, id);
}

/** @type {import("../common.js").Preload} */
export const preload = {
  files: [],
  update,
  around: (load) => load(),
  // The script ends when the debugger detaches, which a page may have caused.
  done: (tab, frameId) => void (frameId === 0 && update(tab)),
};

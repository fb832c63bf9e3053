// Runs commands of the page's own world in a held tab's new documents, ahead of their scripts. They are injected as
// a document commits, which alone can be too late; each platform's `preload` sees to it that they come first.
import { COMMANDS } from "../../contract/commands.js";
import { scriptsOf } from "../../page/bundles.js";
import { api } from "../../platform/api.js";
import { platform } from "../../platform/current.js";
import { ifHeld } from "../loading/browser-events.js";
import { within } from "../../lib/time.js";

/**
 * @typedef {import("../tabs/held-tabs.js").HeldTab} HeldTab
 *
 * @typedef {object} EarlyCall
 * @property {string} name of a command in page/main. A document may get the call twice.
 * @property {unknown} [args]
 * @property {BundleName[]} [bundles] that define it, if it is no command of the contract
 * @property {string} [origin] only the outermost documents of this origin get it; without one, all documents do
 * @property {boolean} [inFrames] it is for the frames of that origin instead
 * @property {string} [top] the origin of the page on which it was made, if it is to end as the tab leaves that
 * @property {boolean} [isPassing] it is soon out of date, and never stored
 *
 * @typedef {object} Preload
 * @property {string[]} files that every document gets
 * @property {boolean} [isFirstInFrames] whether calls with `inFrames` are sure to come first too
 * @property {() => void} watch adds its listeners, as the background starts
 * @property {(tab: HeldTab) => Promise<unknown>} update after the tab's calls have changed
 * @property {<T>(load: () => Promise<T>, standsIn?: boolean) => Promise<T>} around a load that we set off
 * @property {(tab: HeldTab, frameId: number, url: string) => void} done once a new document has had its calls
 */

/** Forwards the messages of the main world's hooks. */
export const [RELAY] = scriptsOf("channel").isolated;

const BUSY_FRAME_MS = 500;

/** @type {WeakMap<HeldTab, EarlyCall[]>} */
const passing = new WeakMap();

/** What every document of an agent's own tab gets. A debugger hears the dialogs of frames that the hooks miss. @returns {EarlyCall} */
export const dialogsCall = () => ({
  name: "dialogs.hook",
  args: { watchFrames: !platform.hasDebugger },
  bundles: ["dialogs", "clock"],
});

/** @param {HeldTab} tab */
const keptBy = (tab) => [...(tab.stored.early ?? []), ...(passing.get(tab) ?? [])];

/** @param {HeldTab} tab */
export const callsOf = (tab) => [...(tab.stored.shared ? [] : [dialogsCall()]), ...keptBy(tab)];

/** The main world's scripts for some calls. They may be injected twice. @param {EarlyCall[]} calls @param {BundleName[]} more */
export function filesOf(calls, ...more) {
  const names = calls.flatMap(({ name, bundles }) => bundles ?? COMMANDS[name]?.bundle ?? []);
  return [...scriptsOf("channel", ...names, ...more).main, ...platform.preload.files];
}

/** Runs in the extension's world, where a page can't lie about its origin. @param {EarlyCall[]} calls */
function deliver(calls) {
  const own = calls.filter(
    ({ origin, inFrames }) => !origin || (origin === window.origin && (inFrames ? window !== top : !frameElement)),
  );
  window.dispatchEvent(new CustomEvent("tabwarden:start", { detail: JSON.stringify(own) }));
}

/**
 * A page that can't be scripted says so at its first command.
 * @param {chrome.scripting.InjectionTarget} target @param {object} script
 */
const inject = (target, script) =>
  api.scripting.executeScript(/** @type {any} */ ({ target, injectImmediately: true, ...script })).catch(() => {});

/** @param {HeldTab} tab @param {EarlyCall[]} calls */
async function replaceKept(tab, calls) {
  const [lasting, brief] = [false, true].map((wanted) => calls.filter(({ isPassing = false }) => isPassing === wanted));
  passing.set(tab, brief);
  if (JSON.stringify(lasting) !== JSON.stringify(tab.stored.early ?? [])) tab.store({ early: lasting });
  const delivered = inject({ tabId: tab.browserId, allFrames: true }, { func: deliver, args: [callsOf(tab)] });
  await Promise.all([within(BUSY_FRAME_MS, delivered), platform.preload.update(tab)]);
}

/**
 * Makes a call in each of the tab's documents from now on, in place of an earlier one of that name and origin.
 * Present documents get it too, if they have its files.
 * @param {HeldTab} tab @param {EarlyCall} call
 */
export function keepCall(tab, call) {
  const others = keptBy(tab).filter(
    ({ name, origin, inFrames }) => name !== call.name || origin !== call.origin || inFrames !== call.inFrames,
  );
  return replaceKept(tab, [...others, call]);
}

/** @param {HeldTab} tab @param {(call: EarlyCall) => boolean} test */
export async function dropCalls(tab, test) {
  const others = keptBy(tab).filter((call) => !test(call));
  if (others.length < keptBy(tab).length) await replaceKept(tab, others);
}

/** @param {HeldTab} tab @param {number} frameId @param {string} url */
async function prepare(tab, frameId, url) {
  const origin = URL.parse(url)?.origin;
  const calls = callsOf(tab).filter((call) => !call.origin || call.origin === origin);
  if (!calls.length) return;
  const isDrawn = !tab.stored.shared && (frameId === 0 || origin === URL.parse(tab.url ?? "")?.origin);
  const target = { tabId: tab.browserId, frameIds: [frameId] };
  await Promise.all([
    inject(target, { files: isDrawn ? filesOf(calls, "rendering") : filesOf(calls), world: "MAIN" }),
    inject(target, { files: [RELAY] }),
  ]);
  await inject(target, { func: deliver, args: [callsOf(tab)] });
}

export function prepareDocuments() {
  platform.preload.watch();
  api.webNavigation.onCommitted.addListener(({ tabId, frameId, url }) =>
    ifHeld(tabId, async (tab) => {
      // A blank frame is its parent's to cover.
      if (url !== "about:blank") await prepare(tab, frameId, url);
      platform.preload.done(tab, frameId, url);
    }),
  );
}

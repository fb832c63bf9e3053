// Reports a page's dialogs, and carries the agent's answer on to the page that an action leads to. In Chromium the
// debugger also hears of each dialog that no hook was in time for, and it is answered here.
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { devtools, isAttached, wasDismissed } from "../../../platform/chromium/debugger.js";
import { pageMessages } from "../../documents/links.js";
import { dropCalls, keepCall } from "../../documents/early-scripts.js";
import { ifHeld } from "../../loading/browser-events.js";
import { heldTabsChanges } from "../../tabs/held-tabs.js";
import { onNews } from "../../documents/hook-messages.js";

const CARRY = "dialogs.carry";
const MAX_LENGTH = 500;
/** Dialogs that follow each other this closely, this often, come from a loop. */
const ENDLESS = { count: 25, gapMs: 1000 };
const WITHOUT_END =
  "The page asks again and again as it loads, and can't go on until it is answered. Close the tab. Then open another " +
  "page of the site, call safari_handle_dialog there, and navigate to this one.";

/**
 * @typedef {import("../../tabs/held-tabs.js").HeldTab} HeldTab
 * @typedef {{id: string, accept: boolean, text?: string, times: number}} Answer
 * @typedef {{type: string, message: string, accepted: boolean, wasArmed: boolean}} Raised
 */

/** The latest answer, the origin that it is for, and that of the tab's page then. @type {WeakMap<HeldTab, {answer: Answer, origin: string, top?: string}>} */
const carried = new WeakMap();
/** @type {WeakMap<HeldTab, {last: number, count: number}>} */
const streaks = new WeakMap();
/** Tabs that the agent is sending elsewhere, or closing. @type {WeakSet<HeldTab>} */
const leaving = new WeakSet();

/** @param {string | undefined} url */
const originOf = (url) => URL.parse(url ?? "")?.origin;

/** @param {HeldTab} tab */
function spread(tab) {
  const { answer: args, origin } = carried.get(tab) ?? {};
  if (args) keepCall(tab, { name: CARRY, args, origin, isPassing: true });
}

/** @param {HeldTab} tab */
function forget(tab) {
  if (carried.delete(tab)) dropCalls(tab, ({ name }) => name === CARRY);
}

pageMessages.set("answer set", ({ answer }, { tab, origin, sandboxed }) => {
  forget(tab);
  if (sandboxed || tab.stored.shared) return;
  carried.set(tab, { answer, origin, top: originOf(tab.url) });
  spread(tab);
});

/**
 * All but `origin` and `isTop` is the page's word.
 * @param {HeldTab} tab @param {{dialog?: Raised, answer?: {id: string, times: number}}} news
 * @param {string | undefined} origin @param {boolean} isTop
 */
function record(tab, { dialog, answer }, origin, isTop) {
  const own = carried.get(tab)?.answer;
  if (own && own.id === answer?.id && answer.times < own.times) {
    own.times = Math.max(answer.times, 0);
    spread(tab);
  }
  if (!dialog) return;
  if (dialog.type === "print") return tab.note("The page asked to print, which was skipped. See safari_save_pdf.");
  tab.report({
    kind: "dialog",
    type: ["alert", "confirm", "prompt", "beforeunload"].find((type) => type === dialog.type) ?? "alert",
    message: String(dialog.message).slice(0, MAX_LENGTH),
    accepted: !!dialog.accepted,
    wasArmed: !!dialog.wasArmed,
    origin,
    top: isTop ? origin : originOf(tab.url),
  });
}

onNews("dialog", (news, { tab, origin, frameId }) => record(tab, news, origin, frameId === 0));

api.webNavigation.onCommitted.addListener(({ tabId, frameId, url }) =>
  ifHeld(tabId, (tab) => frameId === 0 && originOf(url) !== carried.get(tab)?.top && forget(tab)),
);

/** Has "Leave this page?" accepted during `work`, where only the debugger can. @template T @param {HeldTab} tab @param {() => Promise<T>} work */
export function whileLeaving(tab, work) {
  if (platform.hasDebugger && !isAttached(tab)) listenTo(tab);
  leaving.add(tab);
  return work().finally(() => leaving.delete(tab));
}

/** @param {HeldTab} tab */
async function isInFrontOfUser(tab) {
  const { active, windowId } = await api.tabs.get(tab.browserId);
  return active && (await api.windows.get(windowId)).focused;
}

/** Counts a dialog, and returns how many have come in a row. @param {HeldTab} tab */
function lengthen(tab) {
  const { last, count } = streaks.get(tab) ?? { last: 0, count: 0 };
  const streak = { last: Date.now(), count: Date.now() - last < ENDLESS.gapMs ? count + 1 : 1 };
  streaks.set(tab, streak);
  return streak.count;
}

/** @param {HeldTab} tab @param {{url: string, type: string, message: string, defaultPrompt?: string}} dialog */
async function answerNative(tab, { url, type, message, defaultPrompt }) {
  const isLeaveGuard = type === "beforeunload";
  if (isLeaveGuard && leaving.has(tab)) return devtools(tab, "Page.handleJavaScriptDialog", { accept: true });
  // A command that waits for a page has set this one off. Chromium brings a tab to the front for a leave guard.
  if (!tab.watchers.size && (await isInFrontOfUser(tab))) {
    return tab.note("The page has a dialog open in front of the user, who is to answer it.");
  }
  const origin = url.startsWith("about:") ? undefined : originOf(url);
  const set = carried.get(tab);
  const answer = set && set.origin === origin && set.answer.times ? set.answer : undefined;
  const accept = !!answer?.accept;
  const dialog = { type, message: isLeaveGuard ? "Leave this page?" : message, accepted: accept, wasArmed: !!answer };
  const inARow = lengthen(tab);
  if (answer || inARow <= ENDLESS.count)
    record(tab, { dialog, answer: answer && { ...answer, times: answer.times - 1 } }, origin, false);
  if (inARow === ENDLESS.count && !answer) tab.note(WITHOUT_END);
  return devtools(tab, "Page.handleJavaScriptDialog", { accept, promptText: answer?.text ?? defaultPrompt });
}

/** Without the debugger, Chromium itself dismisses a hidden tab's dialogs. @param {HeldTab} tab */
function listenTo(tab) {
  if (!tab.stored.shared && !wasDismissed(tab)) devtools(tab, "Page.enable").catch(() => {});
}

if (platform.hasDebugger) {
  heldTabsChanges.addEventListener("held", (event) => listenTo(/** @type {CustomEvent<HeldTab>} */ (event).detail));
  api.webNavigation.onBeforeNavigate.addListener(({ tabId }) =>
    ifHeld(tabId, (tab) => isAttached(tab) || listenTo(tab)),
  );
  api.debugger?.onEvent.addListener(({ tabId }, method, dialog) => {
    if (method !== "Page.javascriptDialogOpening" || tabId === undefined) return;
    // It fails if the dialog has gone, with its page or by the user's hand.
    ifHeld(tabId, (tab) => tab.stored.shared || answerNative(tab, /** @type {any} */ (dialog)).catch(() => {}));
  });
}

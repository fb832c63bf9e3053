// Chromium's debugger, attached to a held tab when first needed.
import { Emitter } from "../../lib/emitter.js";
import { messageOf } from "../../lib/errors.js";
import { api } from "../api.js";

/** What this folder's files keep for each tab. */
class DebuggerState {
  /** Whether a policy refused the last attempt to attach. It can differ by site. */
  wasRefused = false;
  /** How often the tab's overrides were restored. */
  restores = 0;
  /** The preload script's calls as JSON, and its id. @type {{calls: string, id: Promise<string | void>} | undefined} */
  preload;
  /** Settles once the last input shield is fully removed. @type {Promise<unknown> | undefined} */
  shieldEnding;
  /** Ends the running `emulateFocusFor`. @type {(() => void) | undefined} */
  endTimedFocus;
  /** Defined while other extensions' frames are emptied: the timer that restores them, or 0. @type {number | undefined} */
  framesTimer;
}

/** @param {HeldTab} tab */
export const debuggerStateOf = (tab) => tab.stateFor(DebuggerState);

/** By the browser's tab number. @type {Map<number, {tab: HeldTab, attached: Promise<void>}>} */
const attachments = new Map();

/** Every tab's DevTools protocol events. @type {Emitter<[tabId: number, method: string, params: any]>} */
export const debuggerEvents = new Emitter();

/** The browser or the user has detached the debugger from a tab. @type {Emitter<[tab: HeldTab, reason: string]>} */
export const debuggerDetached = new Emitter();

/** Tabs in which the user has dismissed the debugger. @type {Set<number>} */
const dismissed = new Set();

api.debugger.onEvent.addListener(({ tabId = -1 }, method, params) => void debuggerEvents.emit(tabId, method, params));

api.debugger.onDetach.addListener(({ tabId = -1 }, reason) => {
  const tab = attachments.get(tabId)?.tab;
  attachments.delete(tabId);
  if (reason === "canceled_by_user") dismissed.add(tabId);
  if (tab) debuggerDetached.emit(tab, reason);
});

const REFUSED = "The administrator of this Chrome has a policy that refuses extensions the debugger";

/**
 * A policy against the developer tools gives the same error as a page of the browser's own, which can't be scripted.
 * @param {HeldTab} tab @param {string} message
 */
const isPolicyError = (tab, message) =>
  /restricted by policy/i.test(message) || (/cannot attach to this target/i.test(message) && tab.documents.has(0));

/** @param {HeldTab} tab */
async function attach(tab) {
  const [tabId, state] = [tab.browserId, debuggerStateOf(tab)];
  try {
    await api.debugger.attach({ tabId }, "1.3");
    state.wasRefused = false;
  } catch (error) {
    // An attachment outlives an unloaded background.
    if (/already attached/i.test(messageOf(error))) return;
    attachments.delete(tabId);
    state.wasRefused = isPolicyError(tab, messageOf(error));
    const cause = state.wasRefused ? REFUSED : "The browser's debugger can't be used on this tab";
    throw new Error(`${cause}: ${messageOf(error)}`, { cause: error });
  }
}

/** @param {HeldTab} tab */
function whenAttached(tab) {
  const attached = attachments.get(tab.browserId)?.attached ?? attach(tab);
  attachments.set(tab.browserId, { tab, attached });
  return attached;
}

/** Whether a policy refused the debugger when it was last needed for the tab. @param {HeldTab} tab */
export const wasRefused = (tab) => debuggerStateOf(tab).wasRefused;

/** Attaches the debugger if it can. The next command reports a failure. @param {HeldTab} tab */
export const tryAttach = (tab) => Promise.allSettled([whenAttached(tab)]);

/** Attaches the debugger, and returns whether a policy refused that. @param {HeldTab} tab */
export async function isRefused(tab) {
  await tryAttach(tab);
  return wasRefused(tab);
}

/**
 * Sends a DevTools protocol command. It goes to the tab and not to a document, so use `Page.bracket`.
 * @param {HeldTab} tab @param {string} method @param {Record<string, unknown>} [params]
 * @returns {Promise<any>}
 */
export async function sendCommand(tab, method, params) {
  await whenAttached(tab);
  return api.debugger.sendCommand({ tabId: tab.browserId }, method, params);
}

/** Detaches from a tab that is no longer held, which ends all emulation. @param {HeldTab} tab */
export async function detach({ browserId: tabId }) {
  attachments.delete(tabId);
  await api.debugger.detach({ tabId }).catch(() => {}); // Most tabs were never attached.
}

/** Whether the debugger is attached now. The user can dismiss it at any time. @param {HeldTab} tab */
export const isAttached = (tab) => attachments.has(tab.browserId);

/** After the user has dismissed the debugger, it attaches again only for a tool that needs it. @param {HeldTab} tab */
export const wasDismissed = (tab) => dismissed.has(tab.browserId);

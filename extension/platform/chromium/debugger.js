// Chromium's debugger, attached to a held tab when first needed.
import { api } from "../api.js";
import { messageOf } from "../../lib/errors.js";

/** By the browser's tab number. @type {Map<number, Promise<void>>} */
const attachments = new Map();

/** Tabs in which the user has dismissed the debugger. @type {Set<number | undefined>} */
const dismissed = new Set();

api.debugger?.onDetach.addListener(({ tabId }, reason) => {
  if (tabId !== undefined) attachments.delete(tabId);
  if (reason === "canceled_by_user") dismissed.add(tabId);
});

/** @param {number} tabId */
async function attach(tabId) {
  try {
    await api.debugger.attach({ tabId }, "1.3");
  } catch (error) {
    // An attachment outlives an unloaded background.
    if (/already attached/i.test(messageOf(error))) return;
    attachments.delete(tabId);
    throw new Error(`The browser's debugger can't be used on this tab: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

/**
 * Sends a DevTools protocol command. It goes to the tab, not to a document: bracket it.
 * @param {import("../../background/tabs/held-tabs.js").HeldTab} tab @param {string} method @param {Record<string, unknown>} [params]
 * @returns {Promise<any>}
 */
export async function devtools({ browserId: tabId }, method, params) {
  if (!attachments.has(tabId)) attachments.set(tabId, attach(tabId));
  await attachments.get(tabId);
  return api.debugger.sendCommand({ tabId }, method, params);
}

/**
 * Passes on a tab's DevTools protocol events, until the function that it returns is called.
 * @param {import("../../background/tabs/held-tabs.js").HeldTab} tab @param {(method: string, params: any) => void} listener
 */
export function listen(tab, listener) {
  /** @param {chrome.debugger.Debuggee} source @param {string} method @param {object} [params] */
  const onEvent = ({ tabId }, method, params) => tabId === tab.browserId && listener(method, params);
  api.debugger.onEvent.addListener(onEvent);
  return () => api.debugger.onEvent.removeListener(onEvent);
}

/** Ends all that the debugger does to a tab that is no longer ours. @param {import("../../background/tabs/held-tabs.js").HeldTab} tab */
export async function detach({ browserId: tabId }) {
  attachments.delete(tabId);
  await api.debugger?.detach({ tabId }).catch(() => {}); // Most tabs were never attached.
}

/** The user can dismiss the debugger at any time. @param {import("../../background/tabs/held-tabs.js").HeldTab} tab */
export const isAttached = (tab) => attachments.has(tab.browserId);

/** Then it comes back only for a tool that needs it. @param {import("../../background/tabs/held-tabs.js").HeldTab} tab */
export const wasDismissed = (tab) => dismissed.has(tab.browserId);

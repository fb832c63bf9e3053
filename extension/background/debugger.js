// Chromium's debugger, attached to a held tab when first needed.
import { api } from "../platform/api.js";
import { messageOf } from "./errors.js";
import { unlessAborted } from "./time.js";

/** Screenshots and input come in bursts, and starting to paint costs more than one of them. */
const LINGER_MS = 2000;

/** By the browser's tab number. @type {Map<number, Promise<void>>} */
const attachments = new Map();

/** The tabs that are made to paint, with the timer that ends it. @type {Map<number, number | undefined>} */
const painting = new Map();

/** @param {number} tabId */
function forget(tabId) {
  attachments.delete(tabId);
  clearTimeout(painting.get(tabId));
  painting.delete(tabId);
}

api.debugger?.onDetach.addListener(({ tabId = -1 }) => forget(tabId));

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
 * Sends a DevTools protocol command. It goes to the tab, not to a document: fence it.
 * @param {import("./held.js").HeldTab} tab @param {string} method @param {Record<string, unknown>} [params]
 * @returns {Promise<any>}
 */
export async function devtools({ browserId: tabId }, method, params) {
  if (!attachments.has(tabId)) attachments.set(tabId, attach(tabId));
  await attachments.get(tabId);
  return api.debugger.sendCommand({ tabId }, method, params);
}

/**
 * A background tab paints no frames, and screenshots and pointer input wait for one. A tiny screencast makes it paint.
 * @template T @param {{tab: import("./held.js").HeldTab, signal: AbortSignal}} page @param {() => Promise<T>} work
 */
export async function whilePainting({ tab, signal }, work) {
  const tabId = tab.browserId;
  clearTimeout(painting.get(tabId));
  try {
    if (!painting.has(tabId)) {
      const cast = { format: "jpeg", maxWidth: 16, maxHeight: 16 };
      const started = devtools(tab, "Page.startScreencast", cast);
      painting.set(tabId, undefined);
      started.catch(() => painting.delete(tabId));
      await unlessAborted(signal, started);
    }
    return await unlessAborted(signal, work());
  } finally {
    const stop = () => {
      painting.delete(tabId);
      api.debugger.sendCommand({ tabId }, "Page.stopScreencast").catch(() => {}); // Detaching has ended it too.
    };
    clearTimeout(painting.get(tabId));
    const timer = setTimeout(stop, LINGER_MS);
    if (painting.has(tabId)) painting.set(tabId, timer);
  }
}

/** Ends all that the debugger does to a tab that is no longer ours. @param {import("./held.js").HeldTab} tab */
export async function detach({ browserId: tabId }) {
  forget(tabId);
  await api.debugger?.detach({ tabId }).catch(() => {}); // Most tabs were never attached.
}

import { within } from "../lib/time.js";

/** The WebExtension API, under whichever name this browser gives it. @type {typeof chrome} */
export const api = /** @type {any} */ (globalThis).browser ?? chrome;

/**
 * Injects a script at once, without waiting for the page to load.
 * @param {HeldTab} tab @param {number | "all"} frameId
 * @param {{files?: string[], func?: Function, args?: unknown[], world?: "ISOLATED" | "MAIN"}} script
 * @returns {Promise<({result?: any, error?: unknown} | null)[]>}
 */
export function injectScript({ browserId: tabId }, frameId, script) {
  const target = frameId === "all" ? { tabId, allFrames: true } : { tabId, frameIds: [frameId] };
  return api.scripting.executeScript(/** @type {any} */ ({ ...script, target, injectImmediately: true }));
}

/**
 * Returns null if the tab has closed, and undefined after `ms`: Safari delays this while it asks the user about a site.
 * @param {number} browserId @param {number} ms
 */
export function getTab(browserId, ms) {
  const found = api.tabs.get(browserId).catch(() => null);
  return within(ms, found);
}

/** Reads a file of the extension. @param {string} path */
export const readFile = async (path) => (await fetch(api.runtime.getURL(path))).text();

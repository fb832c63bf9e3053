/** The WebExtension API, under whichever name this browser gives it. @type {typeof chrome} */
export const api = /** @type {any} */ (globalThis).browser ?? chrome;

/** Reads a file of the extension. @param {string} path */
export const readFile = async (path) => (await fetch(api.runtime.getURL(path))).text();

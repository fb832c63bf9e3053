/** The WebExtension API, under whichever name this browser gives it. @type {typeof chrome} */
export const api = /** @type {any} */ (globalThis).browser ?? chrome;

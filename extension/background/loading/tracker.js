// What is not sure about a tab's latest load. Only Safari leaves such things open.

/** @typedef {import("../tabs/held-tabs.js").HeldTab} HeldTab */

/** A load that has ended for no stated reason: an abort, or a failure. @type {WeakMap<HeldTab, {url: string, error: string}>} */
export const doubtfulLoads = new WeakMap();

/** Until when the access to a new page's site may yet come. @type {WeakMap<HeldTab, number>} */
export const accessDueBy = new WeakMap();

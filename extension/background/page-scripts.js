// The files that each family of page commands needs, in order. They are injected on first use.

/** What a family needs to find elements. */
const LOOKUP = ["page/dom.js", "page/refs.js", "page/lookup.js"];

/** @type {Record<string, import("./documents.js").Scripts>} */
export const PAGE_SCRIPTS = {
  gate: {},
  snapshot: { isolated: [...LOOKUP, "vendor/ivya.js", "page/aria.js", "page/outline.js", "page/snapshot.js"] },
  history: { isolated: ["page/history.js"] },
  evaluate: {
    isolated: ["page/main-world.js", "page/evaluate.js"],
    main: ["page/main/channel.js", "page/main/evaluate.js"],
  },
};

// The files that each family of page commands needs, in order. They are injected on first use.

/** @type {Record<string, import("./documents.js").Scripts>} */
export const PAGE_SCRIPTS = {
  gate: {},
  history: { isolated: ["page/history.js"] },
  evaluate: {
    isolated: ["page/main-world.js", "page/evaluate.js"],
    main: ["page/main/channel.js", "page/main/evaluate.js"],
  },
};

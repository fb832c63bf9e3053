// Firefox holds a new tab's requests back until we know whose popup it is.
import { rulesOf } from "./rules.js";
import { api } from "../../../platform/api.js";

/** @type {import("./fenced-tabs.js").FencePlatform} */
export const fence = {
  holdsRequests: true,
  showsErrorPage: false,
  inPlaceOfBlank: { loadReplace: true },
  rules: (_tabs, workers) => workers.flatMap(rulesOf),
  ready: () => api.runtime.getPlatformInfo(),
  visit: async () => {},
  withGesture: (_tab, work) => work(),
  watch() {},
};

// Says which scripts to inject for a bundle. bundles.json lists the files of each bundle for the extension's isolated
// world and for the page's main world, and the build joins each list into one script in bundles/.

// The build replaces this line with the data, since not every supported browser can import JSON.
import BUNDLES from "./bundles.json" with { type: "json" };

/** The bundles and all that they need, in load order. @param {BundleName[]} names @returns {BundleName[]} */
const withNeeded = (names) => [
  ...new Set(names.flatMap((name) => [...withNeeded(Reflect.get(BUNDLES[name], "needs") ?? []), name])),
];

/** The built scripts of the bundles and of all that they need, for each world. @param {BundleName[]} names */
export function scriptsOf(...names) {
  const all = withNeeded(names);
  /** @param {string} world */
  const inWorld = (world) => all.filter((name) => world in BUNDLES[name]).map((name) => `bundles/${name}.${world}.js`);
  return { isolated: inWorld("isolated"), main: inWorld("main") };
}

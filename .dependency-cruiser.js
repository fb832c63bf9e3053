// The layers of the extension. A file imports only from its own layer and from those below it.
const LAYERS = [
  "background/main\\.js",
  "background/features/",
  "background/documents/",
  "background/loading/",
  "background/hub/",
  "background/tabs/",
  "platform/",
  "lib/",
].map((folder) => `^extension/${folder}`);

const BROWSERS = "^extension/platform/(chromium|firefox|safari)/";

const rule = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    rule("no-cycles", {}, { circular: true }),
    rule("no-missing-files", {}, { couldNotResolve: true }),
    ...LAYERS.slice(1).map((path, index) =>
      rule("no-import-from-above", { path }, { path: LAYERS.slice(0, index + 1) }),
    ),
    rule(
      "no-feature-imports-another",
      { path: "^(extension/background/features/[^/]+/)" },
      { path: "^extension/background/features/", pathNot: "$1" },
    ),
    rule("no-browser-imports-another", { path: BROWSERS }, { path: BROWSERS, pathNot: "^extension/platform/$1/" }),
    rule(
      "browsers-only-through-current",
      { pathNot: [BROWSERS, "^extension/platform/current\\.js"] },
      { path: BROWSERS },
    ),
    rule("no-background-in-toolbar-popup", { path: "^extension/popup/" }, { path: "^extension/background/" }),
    // Node runs these in tests/extension/, where there is no browser.
    rule(
      "no-browser-api-in-pure-logic",
      { path: "/(tracker|attribution|file-names|rules|sites|parse)\\.js$" },
      { path: "^extension/platform/", reachable: true },
    ),
  ],
  options: { exclude: "\\.d\\.ts$", doNotFollow: "^extension/(vendor|page|contract)/" },
};

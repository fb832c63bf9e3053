import js from "@eslint/js";
import globals from "globals";
import { pageLayers } from "./scripts/page-layers.js";

export default [
  { ignores: ["extension/vendor/", "python/tabwarden/extension/", "target/", ".venv/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.browser, ...globals.webextensions } },
    rules: { eqeqeq: ["error", "smart"], "prefer-const": "error" },
  },
  {
    files: ["extension/page/**", "extension/platform/page/**"],
    ignores: ["extension/page/bundles.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-unused-vars": ["error", { vars: "local" }] },
  },
  ...pageLayers(),
  { files: ["scripts/**", "**/*.mjs"], languageOptions: { globals: globals.node } },
];

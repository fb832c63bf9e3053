// Checks a Safari build of the extension against MDN's compatibility data: node scripts/check-safari.js FOLDER
// An API that Safari lacks may appear only in a file that first tests for it.
import { parse } from "acorn";
import { readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";

const { api: APIS, manifest: KEYS } = createRequire(import.meta.url)("@mdn/browser-compat-data").webextensions;

/** APIs that come with another, so that a test for that one covers them. */
const COMES_WITH = { "tabs.group": "tabGroups", "tabs.ungroup": "tabGroups" };

/** Uses that can't be tested for, so that the code checks their effect afterwards. */
const VERIFIED = ["platform/window-sizer.js: windows.create({tabId})"];

const folder = process.argv[2];
const manifest = JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));
const oldest = manifest.browser_specific_settings.safari.strict_min_version;
const problems = [];
let checked = 0;

function isSupported(feature) {
  checked++;
  return [feature?.__compat?.support.safari ?? []].flat().some(({ version_added: added, version_removed: removed }) => {
    const isOldEnough = /^\d/.test(added) && added.localeCompare(oldest, "en", { numeric: true }) <= 0;
    return isOldEnough && !removed;
  });
}

function checkManifest(value, features, path) {
  const names = Array.isArray(value) ? value : typeof value === "object" ? Object.keys(value) : [];
  for (const name of names) {
    if (typeof name === "object") checkManifest(name, features, path);
    // The data lists every key and permission, but not all that may be inside a key.
    else if (features[name] || ["", "permissions."].includes(path)) {
      if (!isSupported(features[name])) problems.push(`manifest.json: ${path}${name}`);
      else if (!Array.isArray(value)) checkManifest(value[name], features[name], `${path}${name}.`);
    }
  }
}

function* walk(node, parent) {
  yield [node, parent];
  for (const child of Object.values(node).flat()) if (child?.type) yield* walk(child, node);
}

/** `tabs.get` for `api.tabs.get`. */
function apiPath(node) {
  if (node.type === "Identifier") return ["api", "chrome", "browser"].includes(node.name) ? [] : undefined;
  const owner = node.type === "MemberExpression" && !node.computed && apiPath(node.object);
  return owner ? [...owner, node.property.name] : undefined;
}

/** The features below a function that are named like an option passed to it. */
function* optionsOf(feature, names) {
  for (const [name, below] of Object.entries(feature)) {
    if (name === "__compat") continue;
    if (names.includes(name)) yield [name, below];
    yield* optionsOf(below, names);
  }
}

/** Gives the files that it imports. */
function checkScript(file, sourceType) {
  const nodes = [...walk(parse(readFileSync(file, "utf8"), { ecmaVersion: "latest", sourceType }))];
  const tested = new Set();
  const lacking = new Set();
  for (const [node, parent] of nodes) {
    const isUnpacking = node.type === "VariableDeclarator" && node.id.type === "ObjectPattern" && node.init;
    const owner = isUnpacking && apiPath(node.init);
    const paths = owner ? node.id.properties.map(({ key }) => [...owner, key.name]) : [apiPath(node)];
    for (const path of paths.filter((path) => path?.length && path.length <= 2)) {
      const name = path.join(".");
      const isUsed = parent.object === node || parent.callee === node;
      if (!isUsed || parent.optional) tested.add(name);
      const feature = path.reduce((features, key) => features?.[key], APIS);
      if (path.length < 2) continue;
      if (!isSupported(feature)) lacking.add(name);
      else if (parent.callee === node) {
        const options = parent.arguments.flatMap((argument) => argument.properties ?? []).map(({ key }) => key?.name);
        for (const [option, below] of optionsOf(feature, options)) {
          if (!isSupported(below)) lacking.add(`${name}({${option}})`);
        }
      }
    }
  }
  for (const name of lacking) {
    const [space] = name.split(".");
    const covers = [name, COMES_WITH[name], !Object.values(APIS[space] ?? {}).some(isSupported) && space];
    const use = `${relative(folder, file)}: ${name}`;
    if (!covers.some((cover) => tested.has(cover)) && !VERIFIED.includes(use)) problems.push(use);
  }
  const imports = nodes.filter(([node]) => /^(Import|Export)/.test(node.type) && node.source?.value);
  return imports.map(([node]) => join(dirname(file), node.source.value));
}

checkManifest(manifest, KEYS, "");
if (manifest.background.service_worker) problems.push("manifest.json: a service worker, where a websocket deadlocks");

const modules = new Set([...manifest.background.scripts, "popup/popup.js"].map((file) => join(folder, file)));
for (const file of modules) for (const imported of checkScript(file, "module")) modules.add(imported);
for (const file of readdirSync(join(folder, "page"), { recursive: true })) {
  if (file.endsWith(".js") && file !== "bundles.js") checkScript(join(folder, "page", file), "script");
}

console.log(`${checked} uses checked against Safari ${oldest}`);
for (const problem of problems) console.error(`Not in Safari ${oldest}: ${problem}`);
process.exitCode = problems.length ? 1 : 0;

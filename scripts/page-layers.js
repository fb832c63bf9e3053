// ESLint settings that check the layers of the page scripts. They are classic scripts that share one global scope, so
// each file gets as globals only the names that it may use, and `no-undef` reports all others. It may use a name that
// its bundle or a needed bundle declares, in its own folder or an earlier one.
import { readFileSync } from "node:fs";
import { posix } from "node:path";

const FOLDERS = ["gate", "effects", "dom", "read", "input", "devtools"];
const ROOT = new URL("../", import.meta.url);

const read = (file) => readFileSync(new URL(file, ROOT), "utf8");
const pathOf = (name) => posix.join("extension/page", `${name}.js`);
const layerOf = (name) => FOLDERS.indexOf(name.split("/")[0]);
const captured = (name, pattern) => Array.from(read(pathOf(name)).matchAll(pattern), ([, found]) => found);
const declaredBy = (name) => captured(name, /^(?:var|function) (\w+)/gm);

/** Scripts for the main world share the page's globals, so they declare none and get none. */
export function pageLayers(bundles = JSON.parse(read("extension/page/bundles.json"))) {
  const everyFile = Object.values(bundles).flatMap(({ isolated = [] }) => isolated);
  const loadedWith = new Map();
  return Object.entries(bundles).flatMap(([bundle, { needs = [], isolated = [] }]) => {
    const late = needs.find((needed) => !loadedWith.has(needed));
    if (late) throw new Error(`bundles.json: "${bundle}" needs "${late}", which must be listed before it.`);
    const loaded = [...needs.flatMap((needed) => loadedWith.get(needed)), ...isolated];
    loadedWith.set(bundle, loaded);
    return isolated.map((file) => {
      // A file that tests for a name with `typeof` works without its bundle.
      const tested = captured(file, /typeof (\w+) [=!]==/g);
      const names = everyFile
        .filter((other) => other !== file && layerOf(other) <= layerOf(file))
        .flatMap((other) => declaredBy(other).filter((name) => loaded.includes(other) || tested.includes(name)));
      const globals = Object.fromEntries(names.map((name) => [name, "readonly"]));
      return { files: [pathOf(file)], languageOptions: { globals } };
    });
  });
}

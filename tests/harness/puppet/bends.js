// Makes a real browser's extension API behave as another's does.
import { settings } from "./settings.js";

const api = globalThis.browser ?? chrome;

/**
 * omitBlankUrl: a blank tab has no `url` key, and can't be scripted.
 * withheld: origins that the user has not allowed. Their tabs have "" for a URL, and no scripts or navigation events.
 */
export const bends = { ...settings.bends };

const originals = new Map();

function locate(path) {
  const names = path.split(".");
  const name = names.pop();
  return [names.reduce((owner, key) => owner[key], api), name];
}

export function unbent(path) {
  const [owner, name] = locate(path);
  return originals.get(path) ?? owner[name].bind(owner);
}

/** Replaces a function of the API with `replacement(original, ...args)`. */
function wrap(path, replacement) {
  const [owner, name] = locate(path);
  const previous = owner[name].bind(owner);
  if (!originals.has(path)) originals.set(path, previous);
  owner[name] = (...args) => replacement(previous, ...args);
}

const isWithheld = (url) => (bends.withheld ?? []).some((origin) => url?.startsWith(`${origin}/`));
const isHiddenBlank = (url) => bends.omitBlankUrl && (!url || url.startsWith("about:blank"));
const isHidden = (url) => isWithheld(url) || isHiddenBlank(url);

function censor(tab) {
  if (isWithheld(tab.url)) return { ...tab, url: "", title: "" };
  if (!isHiddenBlank(tab.url)) return tab;
  const rest = { ...tab };
  for (const key of ["url", "pendingUrl", "title"]) delete rest[key];
  return rest;
}

for (const path of ["tabs.get", "tabs.create", "tabs.update"]) {
  wrap(path, async (original, ...args) => censor(await original(...args)));
}
wrap("tabs.query", async (original, query) => (await original(query)).map(censor));
wrap("tabs.onUpdated.addListener", (original, listener) =>
  original((id, change, tab) => listener(id, change.url ? censor(change) : change, censor(tab))),
);

for (const event of ["onBeforeNavigate", "onCommitted", "onErrorOccurred"]) {
  wrap(`webNavigation.${event}.addListener`, (original, listener) =>
    original((details) => void (isHidden(details.url) || listener(details))),
  );
}

wrap("scripting.executeScript", async (original, injection) => {
  if (bends.omitBlankUrl || bends.withheld?.length) {
    const { url } = await unbent("tabs.get")(injection.target.tabId);
    if (isHidden(url)) throw new Error("This extension does not have access to this tab.");
  }
  return original(injection);
});

// Makes a real browser's extension API behave as Safari's is known or reported to.
import { settings } from "./settings.js";
import { api, remove, native, without, wrap, wrapEvent } from "./wrap.js";

/**
 * Those that a test may set, in any browser:
 *   withheld: origins that the user has not allowed. Their tabs have "" for a URL, and no scripts or navigation events.
 *   undecided: origins that the user is being asked about. They are withheld, and calls on their tabs wait.
 *   closedViewers: URLs whose tabs can't be scripted. Whether Safari's PDF viewer can is not known.
 *   unpaintedCaptures: so many captures fail, as they do while a tab that has come to the front is not yet drawn.
 *   lateToStart, lateToAnswer: an API function whose calls wait, before or after their work, until this is unset.
 *     "capture" stands for each way to take a picture, "input" for the debugger's trusted input, and "attach" for
 *     attaching the debugger.
 *   lateErrorPage: Firefox's word that an error page is parsed comes after the next page has committed.
 *   refuseDebugger: Chrome refuses the debugger with this error, as it does under an administrator's policy.
 * Those on which the sources disagree:
 *   omitBlankUrl, emptyBlankUrl: a blank tab can't be scripted, and has no `url` key, or "" for it.
 *   forgetSession: each background has a `storage.session` of its own.
 *   omitOpener: no tab has an `openerTabId`.
 *   needCookieStore: without a `storeId`, no cookie is found.
 *   focusNewWindows: `focused: false` is ignored.
 *   rejectCreateWithUrl: `tabs.create` with a web URL makes the tab, and then fails.
 *   persistAlarms: an alarm outlives the browser, unless it says otherwise.
 * Those that a test may set, with the Safari build:
 *   suspendAfterMs: see suspension.js.
 *   lateAccessMs: no script gets into a page for so long after it has come.
 *   failFirst: each load is reported as failed before it succeeds, as with a fallback from https to http.
 *   fileByFile: each injected file has a true result, and not a copy of the last one's. It is too slow to leave on.
 *   brokenFile: with `fileByFile`, this file fails.
 * Those that hold from the start or not at all:
 *   webkit: see ports-and-requests.js.
 *   safari: all else that is undisputed.
 */
export const quirks = { ...settings.quirks };

const UNLOAD_MS = 30_000;
const NO_ACCESS = "This extension does not have access to this tab.";

let changed = Promise.withResolvers();

export function quirksChanged() {
  changed.resolve();
  changed = Promise.withResolvers();
}

// Access to sites

const isAmong = (origins, url) => (origins ?? []).some((origin) => url?.startsWith(`${origin}/`));
const isBlank = (url) => !url || url.startsWith("about:blank");
const isWithheld = (url) =>
  isAmong(quirks.withheld, url) ||
  isAmong(quirks.undecided, url) ||
  (quirks.safari && !isBlank(url) && !/^(https?|blob|about|chrome-extension):/.test(url));
const isHidden = (url) => isWithheld(url) || ((quirks.omitBlankUrl || quirks.emptyBlankUrl) && isBlank(url));

async function awaitDecision(...urls) {
  while (urls.some((url) => isAmong(quirks.undecided, url))) await changed.promise;
}

function censor(real) {
  const unknownToSafari = ["pendingUrl", "discarded", "frozen", "groupId", "favIconUrl", "lastAccessed"];
  const tab = without(real, ...(quirks.safari ? unknownToSafari : []), quirks.omitOpener && "openerTabId");
  if (!isHidden(tab.url)) return tab;
  if (quirks.omitBlankUrl && isBlank(tab.url)) return without(tab, "url", "pendingUrl", "title");
  return { ...without(tab, "pendingUrl"), url: "", title: "" };
}

async function censorOnceDecided(tab) {
  await awaitDecision(tab.url);
  return censor(tab);
}

const censorWindow = (window) => (window.tabs ? { ...window, tabs: window.tabs.map(censor) } : window);

async function censorWindowOnceDecided(window) {
  await awaitDecision(...(window.tabs ?? []).map(({ url }) => url));
  return censorWindow(window);
}

wrap("tabs.get", async (original, id) => censorOnceDecided(await original(id)));
// A query by URL leaves out the tabs without access, and so asks about none.
wrap("tabs.query", async (original, query) =>
  Promise.all((await original(query)).filter(({ url }) => !query.url || !isHidden(url)).map(censorOnceDecided)),
);
wrap("tabs.update", async (original, ...args) => censor(await original(...args)));
wrap("tabs.create", async (original, options) => {
  const tab = await original(options);
  if (quirks.rejectCreateWithUrl && !isBlank(options.url)) throw new Error("Invalid call to tabs.create().");
  return censor(tab);
});
wrap("windows.get", async (original, ...args) => censorWindowOnceDecided(await original(...args)));
wrap("windows.getAll", async (original, ...args) =>
  Promise.all((await original(...args)).map(censorWindowOnceDecided)),
);
wrap("windows.create", async (original, options) =>
  censorWindow(await original(quirks.focusNewWindows ? { ...options, focused: true } : options)),
);
wrapEvent("tabs.onCreated", (listener, tab) => listener(censor(tab)));
wrapEvent("tabs.onUpdated", (listener, id, change, tab) =>
  listener(id, isHidden(tab.url) ? without(change, "url", "title") : change, censor(tab)),
);

const censorDetails = (details) =>
  quirks.safari
    ? without(details, "error", "documentLifecycle", "frameType", "transitionType", "transitionQualifiers")
    : details;

for (const event of ["onBeforeNavigate", "onCommitted", "onCompleted", "onErrorOccurred"]) {
  wrapEvent(`webNavigation.${event}`, (listener, details) => {
    if (!isHidden(details.url)) listener(censorDetails(details));
  });
}
wrap("webNavigation.getFrame", async (original, details) => {
  const frame = await original(details);
  return frame && (isHidden(frame.url) ? { ...without(frame, "documentId"), url: "" } : censorDetails(frame));
});
wrap("webNavigation.getAllFrames", async (original, details) => {
  const frames = await original(details);
  if (!quirks.safari) return frames;
  const censorFrame = (frame) => ({ ...censorDetails(frame), ...(!isGranted(frame.url) && { url: "" }) });
  return frames?.filter((frame) => frame.documentLifecycle === "active").map(censorFrame);
});

/** When each tab's page came. */
const committedAt = new Map();

/** WebKit asks whether a frame's own URL is allowed, and no `about:` or `blob:` URL ever is. */
const isGranted = (url) => /^https?:/.test(url) && !isWithheld(url);

async function injectAsWebKit(original, injection) {
  const { tabId, frameIds: [frameId = 0] = [] } = injection.target;
  if (Date.now() < committedAt.get(tabId) + quirks.lateAccessMs) throw new Error(NO_ACCESS);
  const frame = frameId && (await native("webNavigation.getFrame")({ tabId, frameId }));
  if (frame && !isGranted(frame.url)) throw new Error(NO_ACCESS);
  if (!injection.files) return original(injection);
  // An object with a method can't be serialised. Chromium does not say which have one, so here no object can.
  const judged = (outcome) =>
    outcome.result instanceof Object ? { frameId, error: "Unsupported result type" } : outcome;
  if (!quirks.fileByFile) {
    return (await original(injection)).flatMap((outcome) => injection.files.map(() => judged(outcome)));
  }
  const outcomes = [];
  for (const file of injection.files) {
    if (file === quirks.brokenFile) outcomes.push({ frameId, error: `SyntaxError in ${file}` });
    else outcomes.push(...(await original({ ...injection, files: [file] })).map(judged));
  }
  return outcomes;
}

wrap("scripting.executeScript", async (original, injection) => {
  if (quirks.closedViewers?.includes((await native("tabs.get")(injection.target.tabId)).url)) {
    throw new Error("Could not execute script on this tab.");
  }
  if (quirks.omitBlankUrl || quirks.emptyBlankUrl || quirks.withheld?.length || quirks.undecided?.length) {
    const { url } = await native("tabs.get")(injection.target.tabId);
    if (isHidden(url)) throw new Error(NO_ACCESS);
  }
  if (!quirks.safari) return original(injection);
  // Chromium holds up a page's `load` while an injected promise is pending, and WebKit does not. A mere timer runs here.
  if (/^\(ms\) => new Promise/.test(injection.func)) return [{ result: await injection.func(...injection.args) }];
  return injectAsWebKit(original, { ...injection, injectImmediately: true }).catch((error) => {
    // A target that matches nothing yields nothing, and other failures come as a frame's result.
    if (/No (frame|document) with id/.test(error.message)) return [];
    if (/No tab with id/.test(error.message)) throw error;
    return [{ frameId: injection.target.frameIds?.[0] ?? 0, error: error.message }];
  });
});

wrap("tabs.captureVisibleTab", async (original, ...args) => {
  const windowId = typeof args[0] === "number" ? args[0] : api.windows.WINDOW_ID_CURRENT;
  const [{ url }] = await native("tabs.query")({ active: true, windowId });
  await awaitDecision(url);
  if (isHidden(url)) throw new Error(NO_ACCESS);
  if (quirks.unpaintedCaptures-- > 0) throw new Error("Failed to capture tab: image readback failed");
  for (;;) {
    try {
      return await original(...args);
    } catch (error) {
      // The quota is Chromium's alone.
      if (!quirks.safari || !error.message.includes("MAX_CAPTURE")) throw error;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
});

for (const [name, nothing] of Object.entries({ get: null, getAll: [] })) {
  wrap(`cookies.${name}`, async (original, details) => {
    await awaitDecision(details.url);
    return quirks.needCookieStore && !details.storeId ? nothing : original(details);
  });
}

// Tabs that change their number

const replacementListeners = [];
wrap("tabs.onReplaced.addListener", (original, listener) => {
  replacementListeners.push(listener);
  original(listener);
});

/** Puts a new tab on the same page in a tab's place, with the events in Safari's order. */
export async function replaceTab(id) {
  const { url, index, windowId } = await native("tabs.get")(id);
  const added = await native("tabs.create")({ url, index, windowId, active: false });
  for (const listener of replacementListeners) listener(added.id, id);
  await native("tabs.remove")(id);
  return added.id;
}

// The background's life

if (quirks.forgetSession) {
  const cleared = native("storage.session.clear")();
  for (const name of ["get", "set"]) {
    wrap(`storage.session.${name}`, (original, ...args) => cleared.then(() => original(...args)));
  }
}

function limitAlarms() {
  wrap("alarms.create", (original, name, { delayInMinutes, periodInMinutes, persistAcrossSessions }) =>
    original(name, {
      delayInMinutes: Math.max(delayInMinutes ?? periodInMinutes, 0.5),
      periodInMinutes: periodInMinutes && Math.max(periodInMinutes, 0.5),
      persistAcrossSessions: Boolean(quirks.persistAlarms && (persistAcrossSessions ?? true)),
    }),
  );
}

/** A reload ends the alarms and gives all tabs new numbers. To the extension, that is as if its stored ones changed. */
function forgetAllOnReload() {
  wrap("runtime.reload", async (original) => {
    const { held } = await native("storage.local.get")("held");
    for (const tab of held.tabs) tab.browserId ^= 1 << 20;
    await Promise.all([native("storage.local.set")({ held }), native("alarms.clearAll")()]);
    original();
  });
}

/** Only an event that is listened for puts off the unload: no timer, socket or call does. */
function unloadWhenIdle() {
  let timer;
  const putOff = () => {
    clearTimeout(timer);
    timer = setTimeout(() => fetch(`http://127.0.0.1:${settings.port}/unload`), UNLOAD_MS);
  };
  putOff();
  for (const [space, members] of Object.entries(api)) {
    for (const event of Object.keys(members ?? {}).filter((name) => /^on[A-Z]/.test(name))) {
      wrapEvent(`${space}.${event}`, (listener, ...args) => {
        putOff();
        return listener(...args);
      });
    }
  }
}

// All else

/** A page that is left before all its parts have come is reported as a failed load. */
function failLoadsThatAreLeft() {
  const listeners = [];
  const unfinished = new Map();
  wrap("webNavigation.onErrorOccurred.addListener", (original, listener) => {
    listeners.push(listener);
    original(listener);
  });
  const onTop = (event, listener) =>
    native(`webNavigation.${event}.addListener`)((details) => details.frameId === 0 && listener(details));
  onTop("onCommitted", ({ tabId, url }) => {
    committedAt.set(tabId, Date.now());
    unfinished.set(tabId, url);
  });
  onTop("onCompleted", ({ tabId }) => unfinished.delete(tabId));
  onTop("onBeforeNavigate", ({ tabId, url: next }) => {
    const url = quirks.failFirst ? next : unfinished.get(tabId);
    unfinished.delete(tabId);
    // After the extension has heard of the new load.
    if (!isHidden(url)) setTimeout(() => listeners.forEach((listener) => listener({ tabId, frameId: 0, url })));
  });
}

function actAsSafari() {
  const absent = {
    "": "debugger userScripts downloads notifications tabGroups dom offscreen",
    "tabs.": "captureTab discard group ungroup highlight move",
    "scripting.": "ExecutionWorld",
    "runtime.": "getContexts getVersion onSuspend",
    "action.": "setBadgeTextColor",
    "webNavigation.": "onCreatedNavigationTarget onHistoryStateUpdated onReferenceFragmentUpdated onTabReplaced",
  };
  for (const [space, names] of Object.entries(absent)) for (const name of names.split(" ")) remove(space + name);

  wrap("webNavigation.onDOMContentLoaded.addListener", (_, ...args) =>
    api.webNavigation.onCommitted.addListener(...args),
  );
  wrap("tabs.sendMessage", (original, ...args) => original(...args).catch(() => undefined));

  // A rule for some tabs passes validation, and then holds for all of them.
  wrap("declarativeNetRequest.updateSessionRules", (original, { addRules = [], ...rest }) => {
    const widen = (rule) => ({ ...rule, condition: without(rule.condition, "tabIds", "excludedTabIds") });
    return original({ ...rest, addRules: addRules.map(widen) });
  });
  for (const event of Object.keys(api.webRequest ?? {}).filter((name) => /^on[A-Z]/.test(name))) {
    wrapEvent(`webRequest.${event}`, (listener, details) => {
      if (isWithheld(details.url)) return; // WebKit tells of no request to a site without access.
      const requestHeaders = details.requestHeaders?.filter(({ name }) => name.toLowerCase() !== "cookie");
      listener({ ...without(details, "initiator"), requestHeaders });
    });
  }

  failLoadsThatAreLeft();
  limitAlarms();
  forgetAllOnReload();
  unloadWhenIdle();
}

if (quirks.safari) actAsSafari();

wrap("debugger.attach", async (original, ...args) => {
  if (quirks.refuseDebugger) throw new Error(quirks.refuseDebugger);
  return callLate("attach", () => original(...args));
});

// A busy browser

export const heldBack = [];
wrapEvent("webNavigation.onDOMContentLoaded", (listener, details) => {
  if (quirks.lateErrorPage && details.url.startsWith("about:neterror")) heldBack.push(() => listener(details));
  else listener(details);
});
native("webNavigation.onCommitted.addListener")(() => {
  for (const deliver of heldBack.splice(0)) setTimeout(deliver); // After the extension has heard of the commit.
});

/** How many calls wait now, for each of the two quirks. */
export const lateCalls = { lateToStart: 0, lateToAnswer: 0 };

async function waitWhile(quirk, name) {
  lateCalls[quirk]++;
  while (quirks[quirk] === name) await changed.promise;
  lateCalls[quirk]--;
}

async function callLate(name, call) {
  if (quirks.lateToStart === name) await waitWhile("lateToStart", name);
  const result = await call();
  if (quirks.lateToAnswer === name) await waitWhile("lateToAnswer", name);
  return result;
}

wrap("debugger.sendCommand", (original, target, method, params) => {
  const name = method === "Page.captureScreenshot" ? "capture" : method.startsWith("Input.") ? "input" : undefined;
  const call = () => original(target, method, params);
  return name ? callLate(name, call) : call();
});

for (const path of ["tabs.captureTab", "tabs.captureVisibleTab"]) {
  wrap(path, (original, ...args) => callLate("capture", () => original(...args)));
}

for (const path of ["declarativeNetRequest.updateSessionRules", "tabs.create", "tabs.remove"]) {
  wrap(path, (original, ...args) => callLate(path, () => original(...args)));
}

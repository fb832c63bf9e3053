// Console and network capture live in a document. This starts them again in the tab's next document of that origin,
// and keeps what the earlier ones caught, until the tab leaves the origin.
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { carryPageCommands } from "../../hub/commands.js";
import { callsOf, dropCalls, filesOf, keepCall } from "../../documents/early-scripts.js";
import { ifHeld } from "../../loading/browser-events.js";
import { onNews } from "../../documents/hook-messages.js";
import { withPage } from "../../documents/page.js";

/** As in the page. */
const MAX_ENTRIES = { console: 2000, network: 5000 };
/** Of one backlog's JSON. Bodies are kept in its newer half. */
const MAX_LENGTH = 4_000_000;
const MAX_BACKLOGS = 16;
const LATE_IN_FRAMES =
  "In this browser, capture can miss the first script of a frame's next page. To see that, open its URL in a tab.";

/**
 * @typedef {import("../../tabs/held-tabs.js").HeldTab} HeldTab
 * @typedef {keyof typeof MAX_ENTRIES} Family
 * @typedef {{entries: any[], dropped: number}} Backlog what a frame's earlier documents caught, in their own words
 * @typedef {{tab: HeldTab, frameId: number, origin?: string, sandboxed: boolean}} Place
 */

/** @type {WeakMap<HeldTab, Map<string, Backlog>>} */
const captures = new WeakMap();

/** @param {Family} family @param {Place} place */
const keyOf = (family, { frameId, origin, sandboxed }) => `${frameId} ${origin} ${sandboxed} ${family}`;

/** @param {Family} family @param {Place} place @returns {Backlog} */
const backlogOf = (family, place) => captures.get(place.tab)?.get(keyOf(family, place)) ?? { entries: [], dropped: 0 };

/** @param {Family} family @param {Place} place */
const isLasting = (family, { tab, frameId, origin }) =>
  callsOf(tab).some(
    (call) => call.name === `${family}.start` && call.origin === origin && !!call.inFrames === (frameId !== 0),
  );

/** @param {Family} family @param {import("../../documents/page.js").Page} page */
async function makeLasting(family, { tab, link, expected }) {
  if (link.sandboxed || isLasting(family, link)) return;
  const call = {
    name: `${family}.start`,
    origin: link.origin,
    inFrames: link.frameId !== 0,
    top: "top" in expected ? expected.top : link.origin,
  };
  await link.load({ main: filesOf([call]) });
  await keepCall(tab, call);
  if (call.inFrames && !platform.preload.isFirstInFrames) tab.note(LATE_IN_FRAMES);
}

/** @param {any} entry */
const withoutBodies = (entry) => ({ ...entry, sent: undefined, received: undefined, bodiesDropped: undefined });

/** @param {any} entry */
const dropBodies = (entry) => (entry.sent || entry.received ? { ...withoutBodies(entry), bodiesDropped: true } : entry);

/** The newest entries that are within the limits. @param {Family} family @param {any[]} entries */
function newest(family, entries) {
  const kept = [];
  let length = 0;
  for (const whole of entries.slice(-MAX_ENTRIES[family]).reverse()) {
    const entry = length + JSON.stringify(whole).length > MAX_LENGTH / 2 ? dropBodies(whole) : whole;
    length += JSON.stringify(entry).length;
    if (length > MAX_LENGTH) break;
    kept.push(entry);
  }
  return kept.reverse();
}

/** @param {Family} family @param {Place} place @param {any[]} caught @param {number} dropped */
function addToBacklog(family, place, caught, dropped) {
  const earlier = backlogOf(family, place);
  const all = [...earlier.entries, ...caught];
  const entries = newest(family, all);
  const backlogs = captures.get(place.tab) ?? new Map();
  captures.set(place.tab, backlogs);
  backlogs.delete(keyOf(family, place));
  backlogs.set(keyOf(family, place), { entries, dropped: earlier.dropped + dropped + all.length - entries.length });
  if (backlogs.size <= MAX_BACKLOGS) return;
  const [[key, oldest]] = backlogs;
  backlogs.delete(key);
  place.tab.note(`${oldest.entries.length} captured entries of an earlier page or frame were dropped.`);
}

/** Goes on from a page command's result. @param {string} name @param {(page: import("../../documents/page.js").Page, result: any, args: any) => Promise<unknown>} next */
const afterPageCall = (name, next) =>
  carryPageCommands(`page.call ${name}`, (request, command) =>
    withPage(request.target, command, async (page) =>
      next(page, await page.call(request.name, request.args), request.args),
    ),
  );

/**
 * Has a command start a lasting capture, and give what `join` makes of its result and the backlog.
 * @param {Family} family @param {string} name @param {(found: any, backlog: Backlog, args: any) => unknown} join
 */
function lasting(family, name, join) {
  afterPageCall(`${family}.${name}`, async (page, found, args) => {
    // The result is true even if its page has left since.
    await makeLasting(family, page).catch((error) => page.link.isOpen && Promise.reject(error));
    return join(found, backlogOf(family, page.link), args ?? {});
  });
}

for (const family of /** @type {Family[]} */ (["console", "network"])) {
  lasting(family, "start", (wasOn) => wasOn);
  afterPageCall(`${family}.clear`, async ({ tab, link }) => {
    captures.get(tab)?.delete(keyOf(family, link));
  });
  onNews(`${family} caught`, ({ entries, dropped }, place) => {
    if (!Array.isArray(entries) || place.sandboxed || !isLasting(family, place)) return;
    addToBacklog(family, place, entries.map(Object), Number.isSafeInteger(dropped) ? dropped : 0);
  });
}

/**
 * The newest entries of the earlier documents and the present one, with a count of all that were dropped.
 * @param {Family} family @param {Backlog} found @param {Backlog} backlog @param {(entry: any) => boolean} isWanted
 */
function joined(family, found, backlog, isWanted) {
  const all = [...backlog.entries.filter(isWanted), ...found.entries];
  const entries = all.slice(-MAX_ENTRIES[family]);
  return { ...found, entries, dropped: backlog.dropped + found.dropped + all.length - entries.length };
}

lasting("console", "read", (found, backlog, { level }) =>
  joined("console", found, backlog, (entry) => !level || entry.level === level),
);

/** @param {Backlog} found @param {Backlog} backlog @param {{filter?: string}} args */
const requests = (found, backlog, { filter = "" }) =>
  joined("network", found, backlog, ({ url }) => String(url).includes(filter));

lasting("network", "exchanges", requests);
lasting("network", "read", (found, backlog, args) => {
  const all = requests(found, backlog, args);
  return { ...all, entries: all.entries.slice(-args.limit).map(withoutBodies) };
});

api.webNavigation.onCommitted.addListener(({ tabId, frameId, url }) =>
  ifHeld(tabId, (tab) => {
    if (frameId !== 0) return;
    const origin = URL.parse(url)?.origin;
    const backlogs = captures.get(tab);
    // The frames have gone with the page.
    for (const key of backlogs?.keys() ?? []) if (!key.startsWith(`0 ${origin} `)) backlogs?.delete(key);
    dropCalls(tab, ({ top }) => !!top && top !== origin);
  }),
);

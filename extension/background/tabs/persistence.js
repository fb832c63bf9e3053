// Carries the held tabs over an unloaded background. Browsers reuse tab numbers after a restart, so the
// stored numbers count only with proof that this is the same run of the browser.
import { api } from "../../platform/api.js";
import { platform } from "../../platform/current.js";
import { randomHex } from "../../lib/crypto.js";
import { heldTabAt, heldTabs, heldTabsChanges, hold } from "./held-tabs.js";
import { within } from "../../lib/time.js";

const FORMAT = 1;
const ANSWER_MS = 2000;

/**
 * @typedef {import("./held-tabs.js").StoredTab} StoredTab
 * @typedef {{tab: Omit<StoredTab, "browserId">, url: string, since: number}} Opening
 * @typedef {{version: number, run: string, tabs: StoredTab[], openings?: Opening[]}} Stored
 */

/** Tabs that the browser has been asked for, and has yet to give a number. @type {Set<Opening>} */
const openings = new Set();

/** Names this run of the browser. */
export let run = "";

export async function restoreHeldTabs() {
  const stored = /** @type {Stored | undefined} */ ((await platform.storage.get("held")).held);
  const proved = stored?.version === FORMAT ? await provedTabs(stored) : undefined;
  run = stored && proved ? stored.run : randomHex(16);
  for (const tab of proved ?? []) hold(tab);
  for (const opening of (proved && stored?.openings) || []) await finishOpening(opening);
  heldTabsChanges.addEventListener("change", saveHeldTabs);
  await Promise.all([platform.runMarker.set(run), saveHeldTabs()]);
}

/**
 * Stores what a tab will be known by, should the background stop before `open` has held it.
 * @template T @param {Opening["tab"]} tab @param {string} url @param {() => Promise<T>} open
 */
export async function whileOpening(tab, url, open) {
  const opening = { tab, url: URL.parse(url)?.href ?? url, since: Date.now() };
  openings.add(opening);
  try {
    await saveHeldTabs();
    return await open();
  } finally {
    openings.delete(opening);
  }
}

/** Only a tab that came to that very URL just then, and that nobody has looked at since, is ours. @param {Opening} opening */
async function finishOpening({ tab, url, since }) {
  const found = (await within(ANSWER_MS, api.tabs.query({ active: false })))?.find(
    ({ id, lastAccessed = 0, ...seen }) =>
      (seen.pendingUrl ?? seen.url) === url &&
      !heldTabAt(id) &&
      lastAccessed >= since &&
      lastAccessed < since + ANSWER_MS,
  );
  if (found?.id !== undefined) hold({ ...tab, browserId: found.id });
}

/** The stored tabs under the numbers that they have now, or nothing if this may be another run. @param {Stored} stored */
async function provedTabs({ run, tabs }) {
  if ((await platform.runMarker.get()) === run) return tabs;
  if (!tabs.some((tab) => tab.documentId)) return undefined;
  // Reloading the extension clears the marker, but a document's random id lasts as long as the document.
  const numbers = await tabNumbersByDocument();
  const found = tabs.filter((tab) => numbers.has(tab.documentId));
  if (!found.length) return undefined;
  if (found.every((tab) => numbers.get(tab.documentId) === tab.browserId)) return tabs;
  // Safari numbers its tabs anew, so there each must vouch for itself.
  return found.map((tab) => ({ ...tab, browserId: /** @type {number} */ (numbers.get(tab.documentId)) }));
}

async function tabNumbersByDocument() {
  /** @type {Map<string | undefined, number>} */
  const numbers = new Map();
  // Without `url`, Safari would ask the user about each site that they have not allowed, and wait for the answer.
  const tabs = (await within(ANSWER_MS, api.tabs.query({ url: ["http://*/*", "https://*/*"] }))) ?? [];
  const asked = tabs.map(async ({ id: tabId = -1 }) => {
    const frame = await api.webNavigation.getFrame({ tabId, frameId: 0 });
    if (frame?.documentId) numbers.set(frame.documentId, tabId);
  });
  await within(ANSWER_MS, Promise.allSettled(asked));
  return numbers;
}

/** Comes after the events that woke the background, one of which may have given a tab a new number. */
export const checkHeldTabs = () => Promise.all(heldTabs().map(check));

/** @param {import("./held-tabs.js").HeldTab} tab */
async function check(tab) {
  const { browserId } = tab;
  // No answer is not "closed": Safari holds this call while it asks the user about the site.
  const seen = await within(
    ANSWER_MS,
    api.tabs.get(browserId).catch(() => null),
  );
  if (tab.browserId !== browserId) return;
  if (seen === null) tab.release("closed");
  else tab.observe(seen ?? {});
}

/** @type {Promise<void> | undefined} */
let queuedSave;
let lastSave = Promise.resolve();

/** Resolves once the present state is stored. Changes that come during a write share the next one. */
export function saveHeldTabs() {
  const write = () => {
    queuedSave = undefined;
    const held = { version: FORMAT, run, tabs: heldTabs().map((tab) => tab.stored), openings: [...openings] };
    return platform.storage.set({ held });
  };
  return (queuedSave ??= lastSave = lastSave.then(write, write));
}

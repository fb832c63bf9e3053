// Carries the held tabs over an unloaded background. Browsers reuse tab numbers after a restart, so the
// stored numbers count only with proof that this is the same run of the browser.
import { api } from "../platform/api.js";
import { platform } from "../platform/current.js";
import { randomHex } from "./crypto.js";
import { heldTabs, heldTabsChanges, hold } from "./held.js";
import { within } from "./time.js";

const FORMAT = 1;
const ANSWER_MS = 2000;

/** @typedef {{version: number, run: string, tabs: import("./held.js").StoredTab[]}} Stored */

/** Names this run of the browser. */
export let run = "";

export async function restoreHeldTabs() {
  const stored = /** @type {Stored | undefined} */ ((await api.storage.local.get("held")).held);
  const isSameRun = stored?.version === FORMAT && (await provesSameRun(stored));
  run = isSameRun ? stored.run : randomHex(16);
  if (isSameRun) for (const tab of stored.tabs) hold(tab);
  heldTabsChanges.addEventListener("change", saveHeldTabs);
  await Promise.all([platform.runMarker.set(run), saveHeldTabs()]);
}

/** @param {Stored} stored */
async function provesSameRun(stored) {
  if ((await platform.runMarker.get()) === stored.run) return true;
  // Reloading the extension clears the marker, but a document's random id lasts as long as the document.
  const witnesses = stored.tabs.map(async ({ browserId, documentId }) => {
    const frame = api.webNavigation.getFrame({ tabId: browserId, frameId: 0 }).catch(() => null);
    return documentId !== undefined && (await within(ANSWER_MS, frame))?.documentId === documentId;
  });
  return (await Promise.all(witnesses)).includes(true);
}

/** Comes after the events that woke the background, one of which may have given a tab a new number. */
export const checkHeldTabs = () => Promise.all(heldTabs().map(check));

/** @param {import("./held.js").HeldTab} tab */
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
    const held = { version: FORMAT, run, tabs: heldTabs().map((tab) => tab.stored) };
    return api.storage.local.set({ held });
  };
  return (queuedSave ??= lastSave = lastSave.then(write, write));
}

// What waits for the person in the popup: questions about sites, and tabs that agents have handed to them.
import { api } from "../../../platform/api.js";
import { define } from "../../hub/commands.js";
import { randomHex } from "../../../lib/crypto.js";
import { CommandError, messageOf } from "../../../lib/errors.js";
import { inFront } from "../../../platform/foreground.js";
import { heldTab, heldTabAt, heldTabsChanges } from "../../tabs/held-tabs.js";
import { unlessAborted } from "../../../lib/time.js";

/**
 * @typedef {BackgroundCommands["person.decide"]["args"]} Question
 * @typedef {BackgroundCommands["person.takeTurn"]["args"] & {id: string}} Turn
 */

/** The oldest is first. @type {Map<string, Question>} */
export const questions = new Map();

/** @type {Map<string, Turn>} */
export const turns = new Map();

/** Fires `change` when either of those has changed. */
export const waitingChanges = new EventTarget();

/** @type {Map<string, (answer: any) => void>} */
const awaited = new Map();

/** Whether a tab is with the person, or on its way there. */
let isTaken = false;

/** The popups that are open. @type {Set<unknown>} */
export const openPopups = new Set();

/** @param {string} id @param {unknown} answer */
export const takeAnswer = (id, answer) => awaited.get(id)?.(answer);

/** Keys that the system sends would land in the popup, or in what the person is typing. */
export function requireScreen() {
  if (turns.size) throw new Error("The user has been handed a tab, so no input was sent. Try again afterwards.");
  if (openPopups.size) throw new Error("Tabwarden's popup is open, so no input was sent. Try again when it is closed.");
}

/** @template {{id: string}} Entry @param {Map<string, Entry>} list @param {Entry} entry @param {AbortSignal} signal */
async function answerTo(list, entry, signal) {
  const { promise, resolve } = Promise.withResolvers();
  list.set(entry.id, entry);
  awaited.set(entry.id, resolve);
  waitingChanges.dispatchEvent(new Event("change"));
  try {
    return await unlessAborted(signal, promise);
  } finally {
    list.delete(entry.id);
    awaited.delete(entry.id);
    waitingChanges.dispatchEvent(new Event("change"));
  }
}

/** A browser may refuse without a gesture, and then the badge has to do. */
async function openPopup() {
  try {
    if (!openPopups.size) await api.action.openPopup?.();
  } catch (error) {
    console.debug(`The popup did not open: ${messageOf(error)}`);
  }
}

define("person", {
  decide: (question, { signal }) => answerTo(questions, question, signal),

  async takeTurn(handing, command) {
    const tab = heldTab(handing.tab);
    if (isTaken) throw new Error("The user has been handed another tab. Call again when that has come back.");
    const ended = new AbortController();
    const { signal } = ended;
    command.signal.addEventListener("abort", () => ended.abort(command.signal.reason));
    // Not one of the tab's watchers: while it has any, its dialogs are taken for the agent's.
    const watch = () => heldTabAt(tab.browserId) || ended.abort(new CommandError("closed", "The tab is closed."));
    heldTabsChanges.addEventListener("change", watch, { signal });
    isTaken = true;
    try {
      // Holding the front of the window keeps other agents' tabs from coming under the person's fingers.
      const turn = inFront({ tab, signal }, async ({ windowId }) => {
        await api.windows.update(windowId, { focused: true });
        openPopup();
        return answerTo(turns, { ...handing, id: randomHex(8) }, signal);
      });
      return await turn.catch((error) => Promise.reject(signal.reason ?? error));
    } finally {
      isTaken = false;
      ended.abort();
    }
  },
});

// The user's switch that stops all agents in this browser.
import { api } from "../platform/api.js";
import { interrupt, screenCommands } from "./commands.js";
import { CommandError } from "./errors.js";

/** These do nothing in a page, and no state may lock an owner out of closing a tab. @param {string} op */
const goesOn = (op) => /^(tabs\.(close|locate)|extension\.report|handover\.(deliver|letGo))$/.test(op);

export let isPaused = false;

screenCommands((op) => {
  if (isPaused && !goesOn(op)) {
    throw new CommandError("paused", "the user has paused agents in this browser. Ask them to resume in its popup.");
  }
});

export async function restorePause() {
  isPaused = (await api.storage.local.get("paused")).paused === true;
}

/** @param {boolean} paused */
export function setPaused(paused) {
  isPaused = paused;
  if (paused) interrupt((op) => !goesOn(op), new CommandError("unknown", "The user paused agents under the command."));
  return api.storage.local.set({ paused });
}

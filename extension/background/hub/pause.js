// The user's switch that stops all agents in this browser.
import { COMMANDS } from "../../contract/commands.js";
import { api } from "../../platform/api.js";
import { hasContexts } from "../../platform/chromium/context.js";
import { emit, linkChanges, linkState } from "./connection.js";
import { interrupt, screenCommands } from "./commands.js";
import { CommandError } from "../../lib/errors.js";

/** @param {string} name */
const mustStop = (name) => !COMMANDS[name]?.whilePaused;

export let isPaused = false;

screenCommands((name) => {
  if (isPaused && mustStop(name)) {
    throw new CommandError("paused", "the user has paused agents in this browser. Ask them to resume in its popup.");
  }
});

linkChanges.addEventListener("change", () => {
  if (linkState.phase === "connected" && isPaused) emit({ type: "pause", paused: true });
});

// Each identity in Chromium has a worker of its own, and the switch is one for all.
if (hasContexts) {
  api.storage.local.onChanged.addListener(({ paused }) => {
    if (!paused || paused.newValue === isPaused) return;
    take(paused.newValue === true);
    emit({ type: "pause", paused: isPaused });
  });
}

export async function restorePause() {
  isPaused = (await api.storage.local.get("paused")).paused === true;
}

/** @param {boolean} paused */
function take(paused) {
  isPaused = paused;
  if (paused) interrupt(mustStop, new CommandError("unknown", "The user paused agents under the command."));
}

/** @param {boolean} paused */
export function setPaused(paused) {
  emit({ type: "pause", paused, switched: true });
  take(paused);
  return api.storage.local.set({ paused });
}

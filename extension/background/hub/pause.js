// The user's switch that stops all agents in this browser.
import { COMMANDS } from "../../contract/commands.js";
import { CommandError } from "../../lib/errors.js";
import { api } from "../../platform/api.js";
import { platform } from "../../platform/current.js";
import { checkCommandsWith, interrupt } from "./commands.js";
import { connectionChanged, connectionState, sendToHub } from "./connection.js";

/** @param {string} name */
const mustStop = (name) => !COMMANDS[name]?.whilePaused;

export let isPaused = false;

checkCommandsWith((name) => {
  if (isPaused && mustStop(name)) {
    throw new CommandError("paused", "the user has paused agents in this browser. Ask them to resume in its popup.");
  }
});

connectionChanged.on(() => {
  if (connectionState.phase === "connected" && isPaused) sendToHub({ type: "pause", paused: true });
});

// In Chromium each identity has its own background, and the switch applies to all of them.
if (platform.hasContexts) {
  api.storage.local.onChanged.addListener(({ paused }) => {
    if (!paused || paused.newValue === isPaused) return;
    apply(paused.newValue === true);
    sendToHub({ type: "pause", paused: isPaused });
  });
}

export async function restorePause() {
  isPaused = (await api.storage.local.get("paused")).paused === true;
}

/** @param {boolean} paused */
function apply(paused) {
  isPaused = paused;
  if (paused) interrupt(mustStop, new CommandError("unknown", "The user paused agents under the command."));
}

/** @param {boolean} paused */
export function setPaused(paused) {
  sendToHub({ type: "pause", paused, switched: true });
  apply(paused);
  return api.storage.local.set({ paused });
}

// Tells whether the agent or the user is behind what a held tab does by itself, such as starting a download.

/** In a tab that the user has shared, an event is the agent's only this soon after its last action. */
const SHARED_MS = 60_000;

class Activity {
  runningActions = 0;
  lastActionAt = 0;
  /** Whether the user has clicked or typed in the tab since the agent's last action. */
  hasUserInput = false;
}

/** Runs `action`, and records it as the agent's. @template T @param {HeldTab} tab @param {() => Promise<T>} action */
export async function whileActing(tab, action) {
  const activity = tab.stateFor(Activity);
  activity.runningActions++;
  activity.hasUserInput = false;
  try {
    return await action();
  } finally {
    activity.runningActions--;
    activity.lastActionAt = Date.now();
  }
}

/** Records trusted input, which is the user's unless an action is running. @param {HeldTab} tab */
export function noteTrustedInput(tab) {
  const activity = tab.stateFor(Activity);
  activity.hasUserInput = !activity.runningActions;
}

/** @param {HeldTab} tab */
export function isAgentInControl(tab) {
  const { runningActions, lastActionAt, hasUserInput } = tab.stateFor(Activity);
  return runningActions > 0 || (!hasUserInput && (!tab.stored.shared || Date.now() - lastActionAt < SHARED_MS));
}

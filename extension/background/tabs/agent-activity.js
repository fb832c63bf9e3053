// Who is behind what a held tab does by itself: the agent, or a person who has been at the tab since.

/** In one of the user's own tabs, only what follows an agent's action this closely is the agent's. */
const SHARED_MS = 60_000;

/** By our id of the tab. @type {Map<string, {actions: number, actedAt: number, isPersons: boolean}>} */
const drivers = new Map();

/** Counts `action` as the agent's turn at the tab. @template T @param {string} id @param {() => Promise<T>} action */
export async function whileActing(id, action) {
  const driver = driverOf(id);
  driver.actions++;
  driver.isPersons = false;
  try {
    return await action();
  } finally {
    driver.actions--;
    driver.actedAt = Date.now();
  }
}

/** @param {string} id */
function driverOf(id) {
  const driver = drivers.get(id) ?? { actions: 0, actedAt: 0, isPersons: false };
  drivers.set(id, driver);
  return driver;
}

/** A page has had real input. During an action, that is the agent's own. @param {string} id */
export function noteRealInput(id) {
  const driver = driverOf(id);
  driver.isPersons = !driver.actions;
}

/** @param {import("./held-tabs.js").HeldTab} tab */
export function isAgentsDoing(tab) {
  const { actions, actedAt, isPersons } = driverOf(tab.id);
  return actions > 0 || (!isPersons && (!tab.stored.shared || Date.now() - actedAt < SHARED_MS));
}

/** @param {string} id */
export const forgetDriver = (id) => void drivers.delete(id);

// Runs the hub's commands: each once, under its deadline, and none waiting for another.
import { CommandError, messageOf } from "./errors.js";

/**
 * @typedef {object} Command
 * @property {number} deadline in epoch milliseconds
 * @property {AbortSignal} signal aborted at the deadline, on cancellation, and when the link is lost
 * @typedef {(args: any, command: Command) => Promise<unknown>} Operation
 */

/** @type {Map<string, Operation>} */
const operations = new Map();

/** @type {Map<number, {op: string, deadline: number, stop: (reason: CommandError) => void}>} */
const running = new Map();

/** One timer serves all deadlines, since nearly every command ends long before its own. */
let alarm = { at: Infinity, timer: 0 };

/** @param {number} at */
function wakeBy(at) {
  if (at >= alarm.at) return;
  clearTimeout(alarm.timer);
  alarm = { at, timer: setTimeout(expire, at - Date.now()) };
}

function expire() {
  alarm.at = Infinity;
  for (const { deadline, stop } of running.values()) {
    if (deadline > Date.now()) wakeBy(deadline);
    else stop(new CommandError("timeout", "The deadline passed."));
  }
}

/** @type {(op: string) => void} */
let screen = () => {};

/** Has `check` see each command first, and throw for one that must not start. @param {typeof screen} check */
export const screenCommands = (check) => void (screen = check);

/** For work that no command of the hub's stands behind. @param {number} ms @returns {Command} */
export const commandLasting = (ms) => ({ deadline: Date.now() + ms, signal: AbortSignal.timeout(ms) });

/** Offers operations to the hub, as `family.name`. @param {string} family @param {Record<string, Operation>} members */
export function define(family, members) {
  for (const [name, operation] of Object.entries(members)) operations.set(`${family}.${name}`, operation);
}

/**
 * @param {{type: string, id: number, op: string, args: unknown, deadline: number}} message
 * @param {(message: object) => void} reply
 */
export async function handle({ type, id, op, args, deadline }, reply) {
  if (type === "cancel") return running.get(id)?.stop(new CommandError("cancelled", "Cancelled."));
  const controller = new AbortController();
  /** @param {object} outcome */
  const answer = (outcome) => running.get(id) === own && running.delete(id) && reply({ type: "reply", id, ...outcome });
  /** @param {unknown} error */
  const fail = (error) =>
    answer({ error: { code: error instanceof CommandError ? error.code : "failed", message: messageOf(error) } });
  /** @param {CommandError} reason */
  const stop = (reason) => {
    controller.abort(reason);
    fail(reason);
  };
  const own = { op, deadline, stop };
  running.set(id, own);
  wakeBy(deadline);
  try {
    screen(op);
    const operation = operations.get(op);
    if (!operation) {
      throw new Error(`This extension lacks "${op}". Update it with \`tabwarden setup\`, then reload it.`);
    }
    answer({ result: await operation(args, { deadline, signal: controller.signal }) });
  } catch (error) {
    fail(error);
  }
}

/** Ends the running commands that pass `test`. @param {(op: string) => boolean} test @param {CommandError} reason */
export function interrupt(test, reason) {
  for (const { op, stop } of running.values()) if (test(op)) stop(reason);
}

/** Stops what has yet to start: the hub has told its callers that the outcome is unknown. */
export const abandonAll = () => interrupt(() => true, new CommandError("cancelled", "Link lost."));

// Runs the hub's commands: each once, under its deadline, and none waiting for another.
import { CommandError, messageOf } from "./errors.js";
import { unlessAborted } from "./time.js";

/**
 * @typedef {object} Command
 * @property {number} deadline in epoch milliseconds
 * @property {AbortSignal} signal aborted at the deadline, on cancellation, and when the link is lost
 * @typedef {(args: any, command: Command) => Promise<unknown>} Operation
 */

/** @type {Map<string, Operation>} */
const operations = new Map();

/** @type {Map<number, {op: string, controller: AbortController}>} */
const running = new Map();

/** @type {(op: string) => void} */
let screen = () => {};

/** Has `check` see each command first, and throw for one that must not start. @param {typeof screen} check */
export const screenCommands = (check) => void (screen = check);

/** Offers operations to the hub, as `family.name`. @param {string} family @param {Record<string, Operation>} members */
export function define(family, members) {
  for (const [name, operation] of Object.entries(members)) operations.set(`${family}.${name}`, operation);
}

/**
 * @param {{type: string, id: number, op: string, args: unknown, deadline: number}} message
 * @param {(message: object) => void} reply
 */
export async function handle({ type, id, op, args, deadline }, reply) {
  if (type === "cancel") return running.get(id)?.controller.abort(new CommandError("cancelled", "Cancelled."));
  const controller = new AbortController();
  const expire = () => controller.abort(new CommandError("timeout", "The deadline passed."));
  const timer = setTimeout(expire, deadline - Date.now());
  running.set(id, { op, controller });
  try {
    screen(op);
    const operation = operations.get(op);
    if (!operation) {
      throw new Error(`This extension lacks "${op}". Update it with \`tabwarden setup\`, then reload it.`);
    }
    const { signal } = controller;
    reply({ type: "reply", id, result: await unlessAborted(signal, operation(args, { deadline, signal })) });
  } catch (error) {
    const code = error instanceof CommandError ? error.code : "failed";
    reply({ type: "reply", id, error: { code, message: messageOf(error) } });
  } finally {
    clearTimeout(timer);
    if (running.get(id)?.controller === controller) running.delete(id);
  }
}

/** Ends the running commands that pass `test`. @param {(op: string) => boolean} test @param {CommandError} reason */
export function interrupt(test, reason) {
  for (const { op, controller } of running.values()) if (test(op)) controller.abort(reason);
}

/** Stops what has yet to start: the hub has told its callers that the outcome is unknown. */
export function abandonAll() {
  interrupt(() => true, new CommandError("cancelled", "Link lost."));
  running.clear();
}

// Runs the hub's commands: each once, under its deadline, and none waiting for another.
import { COMMANDS, RIGHTS } from "../../contract/commands.js";
import { whileActing } from "../tabs/agent-activity.js";
import { CommandError, messageOf } from "../../lib/errors.js";
import { catchUp } from "../tabs/held-tabs.js";

const CROWD = 2;
const RECENT_MS = 50;

/**
 * @typedef {object} Command
 * @property {number} deadline in epoch milliseconds
 * @property {AbortSignal} signal aborted at the deadline, on cancellation, and when the link is lost
 * @typedef {(args: any, command: Command) => Promise<unknown>} Operation
 */

/** @type {Map<string, Operation>} */
const operations = new Map();

/** @type {Map<number, {name: string, started: number, deadline: number, stop: (reason: CommandError) => void}>} */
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

/** Whether more replies are about to follow. A command that has run for long is waiting for something. */
function isCrowded() {
  const since = Date.now() - RECENT_MS;
  let others = 0;
  for (const { started } of running.values()) if (started > since && ++others === CROWD) return true;
  return false;
}

/** @type {(name: string) => void} */
let screen = () => {};

/** Has `check` see each command first, and throw for one that must not start. @param {typeof screen} check */
export const screenCommands = (check) => void (screen = check);

/** For work that no command of the hub's stands behind. @param {number} ms @returns {Command} */
export const commandLasting = (ms) => ({ deadline: Date.now() + ms, signal: AbortSignal.timeout(ms) });

/** @type {Define<BackgroundCommands, Command>} */
export const define = (family, members) => {
  for (const [name, operation] of Object.entries(members))
    operations.set(`${family}.${name}`, /** @type {Operation} */ (operation));
};

/**
 * Has the commands that run in a page come as `op`, with their own name among its arguments. `OP NAME` takes one.
 * @param {string} op @param {Operation} operation
 */
export const carryPageCommands = (op, operation) => void operations.set(op, operation);

/** The hub has checked this too. @param {string} name @param {Right} given */
export function requireRight(name, given) {
  const { right } = COMMANDS[name];
  if (RIGHTS.indexOf(right) > RIGHTS.indexOf(given))
    throw new Error(`"${name}" needs the right to ${right}, so it did not run.`);
}

/**
 * @param {{type: string, id: number, op: string, args: any, deadline: number}} message
 * @param {import("./connection.js").Reply} reply
 */
export async function handle({ type, id, op, args, deadline }, reply) {
  if (type === "cancel") return running.get(id)?.stop(new CommandError("cancelled", "Cancelled."));
  const controller = new AbortController();
  /** @param {object} outcome */
  function answer(outcome) {
    if (running.get(id) !== own) return;
    running.delete(id);
    catchUp(args?.target?.tab ?? args?.tab ?? args?.id);
    reply({ type: "reply", id, ...outcome }, isCrowded());
  }
  /** @param {unknown} error */
  const fail = (error) =>
    answer({ error: { code: error instanceof CommandError ? error.code : "failed", message: messageOf(error) } });
  /** @param {CommandError} reason */
  const stop = (reason) => {
    controller.abort(reason);
    fail(reason);
  };
  const name = op in COMMANDS ? op : (args?.name ?? op);
  const own = { name, started: Date.now(), deadline, stop };
  running.set(id, own);
  wakeBy(deadline);
  try {
    const operation = operations.get(`${op} ${name}`) ?? operations.get(op);
    if (!operation || !(name in COMMANDS)) {
      throw new Error(`This extension lacks "${name}". Update it with \`tabwarden setup\`, then reload it.`);
    }
    screen(name);
    requireRight(name, args.target?.right ?? "none");
    const run = () => operation(args, { deadline, signal: controller.signal });
    const isAction = RIGHTS.indexOf(COMMANDS[name].right) > RIGHTS.indexOf("read");
    answer({ result: await (isAction ? whileActing(args.target.tab, run) : run()) });
  } catch (error) {
    fail(error);
  }
}

/** Ends the running commands that pass `test`. @param {(name: string) => boolean} test @param {CommandError} reason */
export function interrupt(test, reason) {
  for (const { name, stop } of running.values()) if (test(name)) stop(reason);
}

/** Stops what has yet to start: the hub has told its callers that the outcome is unknown. */
export const abandonAll = () => interrupt(() => true, new CommandError("cancelled", "Link lost."));

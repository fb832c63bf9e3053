/**
 * @typedef {"failed" | "moved" | "replaced" | "closed" | "unscriptable" | "unknown" | "timeout" | "cancelled" | "paused"} Code
 * `moved`: the document's gate refused. `replaced`: the document went away before the command started.
 * `unknown`: it went away afterwards. The hub words each code for the agent.
 */

export class CommandError extends Error {
  /** @param {Code} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error @param {...Code} codes */
export const hasCode = (error, ...codes) => error instanceof CommandError && codes.includes(error.code);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

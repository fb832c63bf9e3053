/** An error whose code the hub acts on. */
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

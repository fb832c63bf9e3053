/** Calls its listeners synchronously, in the order in which they were added. @template {unknown[]} [Args=[]] */
export class Emitter {
  /** @type {Set<(...args: Args) => unknown>} */
  #listeners = new Set();

  get hasListeners() {
    return this.#listeners.size > 0;
  }

  /** Returns a function that removes the listener. @param {(...args: Args) => unknown} listener */
  on(listener) {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Returns whether any listener returned true. One that throws is logged, and the rest still run. @param {Args} args */
  emit(...args) {
    let result = false;
    for (const listener of this.#listeners) {
      try {
        if (listener(...args) === true) result = true;
      } catch (error) {
        console.error(error);
      }
    }
    return result;
  }

  /** Resolves to whether an event that passes `test` came within `ms`. @param {number} ms @param {(...args: Args) => unknown} [test] @returns {Promise<boolean>} */
  waitFor(ms, test = () => true) {
    return new Promise((resolve) => {
      const finish = (/** @type {boolean} */ came) => (clearTimeout(timer), stop(), resolve(came));
      const timer = setTimeout(finish, ms, false);
      const stop = this.on((...args) => void (test(...args) && finish(true)));
    });
  }
}

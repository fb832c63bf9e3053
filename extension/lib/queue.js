// Runs async tasks one at a time.

/** Returns a function that starts each task once all earlier tasks with the same key have settled. */
export function createQueue() {
  /** The last task for each key. @type {Map<unknown, Promise<unknown>>} */
  const tails = new Map();

  /** @template T @param {() => T | Promise<T>} task @param {unknown} [key] @returns {Promise<T>} */
  return function enqueue(task, key) {
    const start = () => task();
    const result = Promise.resolve(tails.get(key)).then(start, start);
    tails.set(key, result);
    return result.finally(() => tails.get(key) === result && tails.delete(key));
  };
}

/**
 * Wraps a task that writes out the current state. Runs never overlap, and all calls made during one run share the next.
 * @param {() => Promise<unknown>} task @returns {() => Promise<void>}
 */
export function coalesced(task) {
  const enqueue = createQueue();
  /** @type {Promise<void> | undefined} */
  let next;
  return () =>
    (next ??= enqueue(async () => {
      next = undefined;
      await task();
    }));
}

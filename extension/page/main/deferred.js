// Runs the zero-delay timers and animation frame callbacks that an action's handlers schedule, before the reply. A
// hidden page would delay its timers by up to a minute, and has no animation frames.
(() => {
  /** @type {Channel} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  const AT_ONCE_MS = 4;
  const view = /** @type {any} */ (window);

  /**
   * @param {string} requestName @param {string} cancelName
   * @param {(args: any[]) => unknown[] | false} argumentsIfDue the callback's arguments, if it is to run early
   */
  function queue(requestName, cancelName, argumentsIfDue) {
    /** @type {Map<unknown, () => void>} */
    const due = new Map();
    /** @type {Record<string, Function> | undefined} */
    let originals;
    /** @type {Record<string, Function>} */
    let wrappers = {};
    return {
      due,
      begin() {
        if (originals) return;
        const [request, cancel] = [view[requestName].bind(view), view[cancelName].bind(view)];
        originals = { [requestName]: view[requestName], [cancelName]: view[cancelName] };
        wrappers = {
          [requestName](/** @type {any} */ callback, /** @type {any[]} */ ...rest) {
            const args = originals && typeof callback === "function" && argumentsIfDue(rest);
            if (!args) return request(callback, ...rest);
            const id = request((/** @type {any[]} */ ...given) => (due.delete(id), callback(...given)), ...rest);
            due.set(id, () => (cancel(id), callback(...args)));
            return id;
          },
          [cancelName]: (/** @type {unknown} */ id) => (due.delete(id), cancel(id)),
        };
        for (const name in wrappers) Reflect.set(view, name, wrappers[name]);
      },
      end() {
        for (const name in originals) if (view[name] === wrappers[name]) view[name] = originals[name];
        originals = undefined;
        due.clear();
      },
    };
  }

  const queues = [
    queue("setTimeout", "clearTimeout", ([ms, ...args]) => !(ms > AT_ONCE_MS) && args),
    queue("requestAnimationFrame", "cancelAnimationFrame", () => [performance.now()]),
  ];

  channel.define("deferred", {
    begin: () => queues.forEach((each) => each.begin()),
    end: () => queues.forEach((each) => each.end()),

    /** Runs the queued callbacks, and returns whether there were any. */
    flush() {
      const waiting = queues.flatMap(({ due }) => [...due].map(([id, callback]) => ({ due, id, callback })));
      for (const { due, id, callback } of waiting) if (due.delete(id)) channel.runCallback(callback);
      return waiting.length > 0;
    },
  });
})();

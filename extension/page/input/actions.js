// An action is a command that simulates a person's input. It replies only after the page has reacted.
var actions = (() => {
  const MAX_FLUSHES = 3;

  /** @param {PageCommand} command @returns {PageCommand} */
  const asAction = (command) => (args, run) =>
    effects.watchAction(run, async () => {
      mainWorld.tryCall("deferred.begin");
      try {
        return await command(args, run);
      } finally {
        mainWorld.tryCall("deferred.end");
      }
    });

  return {
    /** Like `warden.define`, for actions. @type {Define<PageCommands, Run>} */
    define(family, members) {
      const all = Object.entries(/** @type {Record<string, PageCommand>} */ (members));
      const wrapped = Object.fromEntries(all.map(([name, command]) => [name, asAction(command)]));
      warden.define(family, /** @type {typeof members} */ (wrapped));
    },

    /** Lets the page finish its queued work, without waiting for a timer or an animation frame. @param {Run} run */
    async settle(run) {
      for (let round = 0; round <= MAX_FLUSHES; round++) {
        await run.nextTask();
        const hasMoved = focusing.syncEvents();
        if (round === MAX_FLUSHES || !((await run.after(mainWorld.tryCall("deferred.flush"))) || hasMoved)) return;
      }
    },
  };
})();

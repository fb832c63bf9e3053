warden.define("pageTools", { list: (_args, run) => run.after(mainWorld.call("pageTools.list")) });

effects.define("pageTools", {
  async call({ name, inputJson }, run) {
    // Finding the tool takes a while, so the gate is passed again before it runs.
    await run.after(mainWorld.call("pageTools.choose", { name }));
    run.setFallback({ text: null });
    try {
      const text = await run.after(mainWorld.call("pageTools.run", { inputJson }));
      await effects.settle(run);
      return { text: text === null ? null : String(text) };
    } finally {
      effects.tell("pageTools.abort");
    }
  },
});

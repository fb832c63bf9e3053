// The commands for a page's WebMCP tools, which main/webmcp.js finds and runs.
warden.define("pageTools", { list: (_args, run) => run.after(mainWorld.call("pageTools.list")) });

actions.define("pageTools", {
  async call({ name, inputJson }, run) {
    // Finding the tool is asynchronous, so the gate checks again before the tool runs.
    await run.after(mainWorld.call("pageTools.choose", { name }));
    run.setFallback({ text: null });
    try {
      const text = await run.after(mainWorld.call("pageTools.run", { inputJson }));
      await actions.settle(run);
      return { text: text === null ? null : String(text) };
    } finally {
      mainWorld.tryCall("pageTools.abort");
    }
  },
});

warden.define("evaluate", {
  run: (args, run) => run.after(mainWorld.call("evaluate.run", args)),
});

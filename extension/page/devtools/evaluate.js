warden.define("evaluate", {
  run: (args, run) => effects.during(() => run.after(mainWorld.call("evaluate.run", args))),
});

// Registered while a held tab loads frames. A hidden frame of another origin that starts meanwhile is taken for one.
if (window !== top && !frameElement && document.hidden)
  Reflect.set(window, Symbol.for("tabwarden.start"), [{ name: "dialogs.hook", args: { watchFrames: true } }]);

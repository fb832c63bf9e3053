// Registered while a held tab loads frames. A hidden cross-origin frame that starts meanwhile is assumed to be one.
if (window !== top && !frameElement && document.hidden)
  Reflect.set(window, Symbol.for("tabwarden.start"), [{ name: "dialogs.hook", args: { watchFrames: true } }]);

// Registered while a held tab is loading. A hidden page that starts meanwhile is assumed to be that tab's.
if (window === top && document.hidden && !(Symbol.for("tabwarden.start") in window))
  Reflect.set(window, Symbol.for("tabwarden.start"), [{ name: "dialogs.hook", args: { watchFrames: true } }]);

// Registered while a held tab is on its way to a page. A hidden page that starts meanwhile is taken for that one.
if (window === top && document.hidden && !(Symbol.for("tabwarden.start") in window))
  Reflect.set(window, Symbol.for("tabwarden.start"), [{ name: "dialogs.hook", args: { watchFrames: true } }]);

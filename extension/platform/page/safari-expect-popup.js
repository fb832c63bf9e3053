// Registered while a popup's stand-in tab is loading, so that its page finds an `opener`.
if (window === top && document.hidden) {
  const calls = [{ name: "dialogs.hook", args: { watchFrames: true } }, { name: "standIn.adopt" }];
  Reflect.set(window, Symbol.for("tabwarden.start"), calls);
}

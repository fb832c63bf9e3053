// Registered while a tab that stands in for a popup is on its way to a page, which then finds an `opener`.
if (window === top && document.hidden) {
  const calls = [{ name: "dialogs.hook", args: { watchFrames: true } }, { name: "standIn.adopt" }];
  Reflect.set(window, Symbol.for("tabwarden.start"), calls);
}

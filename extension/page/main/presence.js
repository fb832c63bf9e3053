// Many apps fetch nothing while `document.hidden`. An agent is looking at this page, so it is told that it is seen.
(() => {
  const SEEN = { hidden: false, visibilityState: "visible" };
  if (Object.hasOwn(document, "hidden")) return;
  const announce = () => document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
  const wasHidden = document.hidden;
  for (const [name, value] of Object.entries(SEEN))
    Object.defineProperty(document, name, { value, configurable: true });
  if (wasHidden) announce();

  addEventListener("tabwarden:unheld", () => {
    for (const name in SEEN) Reflect.deleteProperty(document, name);
    if (document.hidden) announce();
  });
})();

// Many apps fetch nothing while `document.hidden`. An agent is looking at this page, so it is told that it is seen.
(() => {
  const SEEN = { hidden: false, visibilityState: "visible" };
  if (Object.hasOwn(document, "hidden")) return;
  const announce = () => document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));

  // Frames come only to a page that the agent asked for, or has passed the gate on.
  function appear() {
    const wasHidden = document.hidden;
    for (const [name, value] of Object.entries(SEEN))
      Object.defineProperty(document, name, { value, configurable: true });
    if (wasHidden) announce();
  }
  let clock = /** @type {Window} */ (window);
  while (clock.frameElement) clock = clock.parent;
  clock.addEventListener("tabwarden:frame", appear, { once: true });

  addEventListener("tabwarden:unheld", () => {
    clock.removeEventListener("tabwarden:frame", appear);
    for (const name in SEEN) Reflect.deleteProperty(document, name);
    if (document.hidden) announce();
  });
})();

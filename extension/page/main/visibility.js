// Tells the page that it is visible while an agent works in it, since many apps fetch nothing while `document.hidden`.
(() => {
  const SEEN = { hidden: false, visibilityState: "visible" };
  if (Object.hasOwn(document, "hidden")) return;
  const announce = () => document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));

  // Runs at the first simulated animation frame, which only a page that the agent has asked for or used gets.
  function appear() {
    const wasHidden = document.hidden;
    for (const [name, value] of Object.entries(SEEN))
      Object.defineProperty(document, name, { value, configurable: true });
    if (wasHidden) announce();
  }
  /** @type {PageClock} */
  const { owner } = /** @type {any} */ (window)[Symbol.for("tabwarden")].clock;
  owner.addEventListener("tabwarden:frame", appear, { once: true });

  addEventListener("tabwarden:unheld", () => {
    owner.removeEventListener("tabwarden:frame", appear);
    for (const name in SEEN) Reflect.deleteProperty(document, name);
    if (document.hidden) announce();
  });
})();

effects.define("reactSelect", {
  async set({ value, ...target }, run) {
    const element = lookup.element(target);
    // Its input is a sliver, and is made transparent once there is a choice.
    const face = element.localName === "input" ? (dom.closest(element, "[class*=control]") ?? element) : element;
    reach.check(face);
    const outcome = await run.after(mainWorld.call("reactSelect.choose", { value }, face));
    if (!outcome.ok) return outcome;
    run.conclude(outcome);
    await effects.settle(run);
    if (!dom.isAttached(face)) return outcome;
    const chosen = await run.after(mainWorld.call("reactSelect.chosen", {}, face));
    return chosen.includes(outcome.selected) ? outcome : { ok: false, error: "The page did not keep the choice" };
  },
});

warden.define("reactSelect", {
  list: (target, run) => run.after(mainWorld.call("reactSelect.list", {}, lookup.element(target))),
});

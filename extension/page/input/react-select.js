effects.define("reactSelect", {
  async set({ value, ...target }, run) {
    const element = lookup.element(target);
    // Its input is a sliver, and is made transparent once there is a choice.
    const face = element.localName === "input" ? (dom.closest(element, "[class*=control]") ?? element) : element;
    reach.check(face);
    const outcome = await run.after(mainWorld.call("reactSelect.choose", { value }, face));
    if (!outcome.ok) return outcome;
    run.setFallback(outcome);
    await effects.settle(run);
    // React renders a change that no event caused when it sees fit, and says nothing when it has.
    for (const ms of [10, 50, 200, 700, 0]) {
      if (!dom.isAttached(face)) return outcome;
      const chosen = await run.after(mainWorld.call("reactSelect.chosen", {}, face));
      if (chosen.includes(outcome.selected)) return outcome;
      await run.sleep(ms);
    }
    return { ok: false, error: "The page did not keep the choice" };
  },
});

warden.define("reactSelect", {
  list: (target, run) => run.after(mainWorld.call("reactSelect.list", {}, lookup.element(target))),
});

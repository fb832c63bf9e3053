// An outline cut down to what can be acted on, with what places it: headings, dialogs, frames and named groups.
var controls = (() => {
  /** @typedef {ReturnType<typeof outline.ofText>[number]} Item */

  const MAX_WORDS = 80;
  /** They say why an action failed or what it would do, or that something is left out. */
  const KEPT_WHOLE = new Set("alert alertdialog omitted".split(" "));
  const PARTS_OF_LISTS = new Set(["option", "options"]);

  /** Without those of the controls in it. @param {Item[]} items @returns {string} */
  const wordsOf = (items) =>
    dom.squeeze(items.map(({ name, likeness, children }) => (likeness ? "" : wordsOf(children) || name)).join(" "));

  /** @param {Item} item @returns {Item[]} */
  function kept(item) {
    const { role, name, likeness, states, element } = item;
    if (KEPT_WHOLE.has(role) || (!element && PARTS_OF_LISTS.has(role))) return [item];
    const children = item.children.flatMap(kept);
    if (states?.editable) return [{ ...item, children, states: { ...states, value: wordsOf(item.children) } }];
    if (likeness || role === "heading") {
      return [{ ...item, children, name: name || dom.clip(wordsOf(item.children), MAX_WORDS) }];
    }
    const isGroup = (name || role === "iframe") && children.some((child) => child.role !== "heading");
    return isGroup || role === "dialog" || states?.withheld ? [{ ...item, children }] : children;
  }

  /** @param {Item[]} items @param {Item[]} [all] */
  function inOrder(items, all = []) {
    for (const item of items) {
      all.push(item);
      inOrder(item.children, all);
    }
    return all;
  }

  /** Those whose sections hold nothing else. @param {Item[]} all */
  function idleHeadings(all) {
    const idle = new Set(all.filter(({ role, likeness }) => role === "heading" && !likeness));
    /** @type {Item[]} */
    let open = [];
    for (const item of all) {
      if (idle.has(item)) open = [...open.filter(({ states }) => states?.level < item.states?.level), item];
      else for (const heading of open.splice(0)) idle.delete(heading);
    }
    return idle;
  }

  /** A link's address, or else a control's row, is said only where its name doesn't tell it from others. @param {Item[]} all */
  function tellApart(all) {
    const acted = all.filter(({ likeness }) => likeness);
    for (const twins of Map.groupBy(acted, ({ role, name }) => `${role} ${name}`).values()) {
      const address = twins[0].states?.href;
      if (twins.some(({ states }) => states?.href !== address)) continue;
      const mayDiffer = !address || /^(#$|javascript:)/i.test(address);
      for (const { name, element, states = {} } of twins) {
        if (name) states.href = undefined;
        if (element && mayDiffer && (twins.length > 1 || !name))
          states.row = dom.clip(aria.rowLabel(element), MAX_WORDS);
      }
    }
  }

  /** @param {Item[]} items @param {Set<Item>} unwanted @returns {Item[]} */
  const without = (items, unwanted) =>
    items
      .filter((item) => !unwanted.has(item))
      .map((item) => ({ ...item, children: without(item.children, unwanted) }));

  return {
    /** @param {Item[]} outlined */
    of(outlined) {
      const items = outlined.flatMap(kept);
      const all = inOrder(items);
      tellApart(all);
      return without(items, idleHeadings(all));
    },
  };
})();

// Chooses options in any list. In one that a page draws itself, a choice counts only if the page still has it after
// the list has closed.
var choosing = (() => {
  const MAX_LISTED = 500;

  /** @param {Dropdown} dropdown @param {Choice} option */
  const isMarked = (dropdown, option) =>
    dropdowns.chosenOf(dropdown, [option]).some((each) => dropdowns.isSame(each, option));

  /** Whether the page has an option as its choice. @param {Dropdown} dropdown @param {Choice} option */
  function has(dropdown, option) {
    const { backing, typed } = dropdown;
    if (isMarked(dropdown, option)) return true;
    if (backing && (backing.localName === "select" || (option.value && !backing.value))) return false;
    // The text of a search says nothing, unless the page has closed the list over it.
    const query = typed && lists.isOpen(dropdown) ? typed.search.value : undefined;
    const texts = dropdowns.shownTexts(dropdown);
    return dropdowns.shows(query ? texts.filter((text) => text !== query) : texts, option);
  }

  /** @param {Dropdown} dropdown @param {string} problem */
  function failure(dropdown, problem) {
    const shown = JSON.stringify(dom.truncate(dropdowns.shownTexts(dropdown).join(" "), 100));
    return new Error(
      `${problem}: ${dom.describe(dropdown.control)} shows ${shown}. Look at the page before you try again.`,
    );
  }

  /** Chooses one option, unless it is chosen already, and returns it. @param {Dropdown} dropdown @param {string} given @param {Run} run @param {(option: Choice) => void} [onClick] */
  async function add(dropdown, given, run, onClick) {
    await lists.open(dropdown, run);
    const { backing } = dropdown;
    const known = backing && "options" in backing ? selects.exact(selects.choicesOf(backing.options), given) : [];
    // A widget may not show the values of its hidden <select>. Two options may have one label, though.
    const hasValues = dropdowns.optionsOf(dropdown).some(({ value }) => value === given);
    const wanted = known.length === 1 && !hasValues ? known[0].text : given;
    // Many lists leave out what is chosen, and a second click would unselect it.
    const [kept] = selects.exact(dropdowns.chosenOf(dropdown), wanted);
    if (kept) return kept;
    let option = await lists.seek(dropdown, wanted, run);
    option.title = selects.fold(option.label) === selects.fold(wanted) ? option.label : option.text;
    const options = dropdowns.optionsOf(dropdown);
    const isInControl =
      !dropdowns.inputOf(dropdown) &&
      !dropdown.control.contains(option.element) &&
      dropdowns.isNamed(option, dom.textOf(dropdown.control));
    const hasTwin = options.filter((each) => dropdowns.isNamed(each, option.label)).length > 1;
    if (!hasTwin && (isInControl || isMarked(dropdown, option))) {
      await lists.undoSearch(dropdown, run);
      return option;
    }
    const before = dropdowns.shownTexts(dropdown);
    const { text } = option;
    await lists.clickOn(
      () => lists.elementOf(dropdown, option),
      run,
      () => onClick?.(option),
    );
    if (!(await lists.until(run, () => has(dropdown, option))) && !lists.isOpen(dropdown)) {
      // A closed list may show a shorter or longer form, such as "+49" for "Germany +49".
      const shown = dropdowns.shownTexts(dropdown).find((each) => !before.includes(each)) ?? "";
      const isRelated =
        selects.fold(text).includes(selects.fold(shown)) || selects.fold(shown).includes(selects.fold(option.label));
      if (shown && isRelated && !options.some((other) => dropdowns.isNamed(other, shown)))
        option = { ...option, label: shown };
    }
    if (lists.isOpen(dropdown) && dropdown.typed?.search.value === wanted) await lists.undoSearch(dropdown, run);
    dropdown.typed = undefined;
    return option;
  }

  /** The chosen options, with those that only the closed list shows. @param {Dropdown} dropdown */
  function allChosen(dropdown) {
    const [marked, texts] = [dropdowns.chosenOf(dropdown), dropdowns.shownTexts(dropdown)];
    if (marked.length || dropdown.backing) return marked;
    return dropdowns.optionsOf(dropdown).filter((option) => option.value !== "" && dropdowns.shows(texts, option));
  }

  /** Unselects all but the options to keep. Backspace may take some of those too. @param {Dropdown} dropdown @param {Choice[]} keep @param {Run} run */
  async function removeOthers(dropdown, keep, run) {
    for (;;) {
      await lists.open(dropdown, run);
      const chosen = allChosen(dropdown);
      const other = chosen.find((each) => !keep.some((option) => dropdowns.isSame(option, each)));
      if (!other) return;
      const same = (/** @type {Choice} */ each) => dropdowns.isSame(each, other);
      const isGone = () => chosen.some((each) => !has(dropdown, each));
      const options = dropdowns.optionsOf(dropdown);
      const button =
        dropdowns.tagsOf(dropdown).find(same) ??
        options.find(({ value, text }) => (value ?? text) === "" && !keep.length) ??
        options.find(same);
      if (button) await lists.clickOn(() => button.element, run);
      if (button && (await lists.until(run, isGone))) continue;
      const input = dropdowns.inputOf(dropdown) ?? dropdown.control;
      focusing.moveTo(input);
      lists.tap(input, "Backspace");
      if (!(await lists.until(run, isGone)))
        throw failure(dropdown, `"${dom.truncate(other.label, 50)}" could not be unselected`);
    }
  }

  /**
   * Chooses an option, or exactly those of a JSON list, and returns their labels.
   * @template R @param {Dropdown} dropdown @param {string} value @param {Run} run @param {(labels: string) => R} format
   */
  async function choose(dropdown, value, run, format) {
    const list = selects.parseList(value || "[]");
    /** @type {Choice[]} */
    const chosen = [];
    /** @param {Choice[]} options */
    const labelsOf = (options) => options.map(({ title, label }) => dom.truncate(title ?? label, 100)).join(", ");
    const others = await lists.using(dropdown, run, async () => {
      for (const wanted of list ?? [value]) {
        const attempt = () =>
          add(dropdown, wanted, run, (option) => run.setFallback(format(labelsOf([...chosen, option]))));
        /**
         * The page may close its list before the click. A failed search is not repeated, since its "Create…" entry
         * would then pass for an option.
         * @param {unknown} error
         */
        const retry = (error) =>
          error instanceof actions.NotReady && !(error instanceof selects.NoMatch) ? attempt() : Promise.reject(error);
        try {
          chosen.push(await attempt().catch(retry));
        } catch (error) {
          if (chosen.length) warden.note(`Before that, these were selected: ${labelsOf(chosen)}`);
          throw error;
        }
      }
      const held = list ? chosen.filter((option) => has(dropdown, option)) : [];
      if (list) await removeOthers(dropdown, chosen, run);
      for (const option of held) if (!has(dropdown, option)) await add(dropdown, option.text, run);
      return dropdowns.chosenOf(dropdown).filter((each) => !chosen.some((option) => dropdowns.isSame(option, each)));
    });
    if (!dom.isAttached(dropdown.control)) {
      warden.note("The list left the page after the click, so the choice could not be checked.");
    } else if (!(await lists.until(run, () => chosen.every((option) => has(dropdown, option))))) {
      const lost = chosen.filter((option) => !has(dropdown, option));
      throw failure(dropdown, `The page did not keep the choice of "${labelsOf(lost)}"`);
    }
    if (others.length) warden.note(`It also has ${labelsOf(others)}. To have no others, give a JSON list.`);
    return format(labelsOf(chosen));
  }

  /** @param {string} labels */
  const selected = (labels) => `Selected: ${labels || "nothing"}`;

  /**
   * Fills a field that has a list. It takes the text if the page keeps free text there, and makes the choice otherwise.
   * @param {Dropdown} dropdown @param {HTMLInputElement} field @param {string} value @param {Run} run
   */
  async function fill(dropdown, field, value, run) {
    if (!lists.isWritable(field) || dropdowns.isBacking(field)) return choose(dropdown, value, run, selected);
    const hasBacking = !!dropdown.backing && (!field.name || dropdown.backing.localName === "select");
    const isFilter = dropdown.control !== field && lists.isOpen(dropdown);
    // A command palette opens with the focus, and closes on blur.
    const isPalette = field === focusing.current() && !!dom.closest(field, "dialog, [role=dialog]");
    const isSearch = isFilter || (!hasBacking && (field.matches(fields.SEARCH_BOX) || isPalette));
    if (!isSearch && (hasBacking || selects.parseList(value) || !(value || field.value)))
      return choose(dropdown, value, run, selected);
    const before = field.value;
    if (!isSearch) {
      lists.requireReachable(dropdown);
      await fields.enterText(field, value, run);
      await actions.settle(run);
      focusing.moveTo(null);
      await actions.settle(run);
      if (!dom.isAttached(field))
        throw new Error(
          "The field took the text, and closed when the focus left. Look at the page before you try again.",
        );
      if (field.value !== value && !value) throw failure(dropdown, "The page put its choice back");
      if (field.value !== value) return choose(dropdown, value, run, selected);
      // The suggestions have closed, and only a change opens them again.
      if (value && value !== before) await fields.enterText(field, "", run);
    }
    const result = await fields.fillText(field, value, run);
    if (value)
      warden.note(`${dom.describe(field)} has the text, but no option was chosen. For that, use safari_select_option.`);
    return result;
  }

  /** @param {Element} element */
  function requireList(element) {
    const dropdown = dropdowns.of(dom.controlOf(element), true);
    if (dropdown) return dropdown;
    throw new Error(`${dom.describe(element)} is no <select>, combobox or list box. Click it, and then its option.`);
  }

  actions.define("choosing", {
    select({ value, ...target }, run) {
      const element = lookup.field(target);
      const own = dom.controlOf(element);
      const select = /** @type {HTMLSelectElement | null} */ (
        dom.closest(own, "select") ?? dom.querySelector("select", own)
      );
      const widget = select && dropdowns.isBacking(select) && dropdowns.of(select);
      if (select && !widget)
        return selects.set(select, value, run, (values, index) => `Selected: ${values} (index ${index})`);
      return choose(widget || requireList(element), value, run, selected);
    },

    async trySelect({ value, ...target }, run) {
      const dropdown = requireList(lookup.field(target));
      lists.requireReachable(dropdown);
      try {
        return await choose(dropdown, value, run, (labels) => ({ ok: true, selected: labels }));
      } catch (error) {
        if (!(error instanceof Error) || "code" in error) throw error;
        return {
          ok: false,
          error: error.message,
          available: error instanceof selects.NoMatch ? error.available : undefined,
        };
      }
    },

    list(target, run) {
      const dropdown = requireList(lookup.field(target));
      return lists.using(dropdown, run, async () => {
        await lists.open(dropdown, run);
        const all = await lists.scan(dropdown, run);
        const options = all
          .slice(0, MAX_LISTED)
          .map(({ text, value, rawValue }) => ({ label: text, value: rawValue ?? value ?? text }));
        return { ok: true, total: all.length, options };
      });
    },
  });

  return { fill };
})();

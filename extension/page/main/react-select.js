// Reads and sets react-select through its React component. The DOM has only the options in view, and only while it is
// open.
(() => {
  /** @type {Channel} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  const MAX_LISTED = 500;

  /** The component that an element is part of, or wraps. @param {any} element */
  function selectOf(element) {
    for (const start of [element, element?.querySelector("input[role=combobox], input")]) {
      const key = Object.keys(start ?? {}).find((name) => name.startsWith("__reactFiber$"));
      for (let fiber = key && start[key]; fiber; fiber = fiber.return) {
        if (fiber.stateNode?.selectOption && fiber.stateNode.getOptionLabel) return fiber.stateNode;
      }
    }
    throw new Error("The element is no react-select. For a <select>, use safari_select_option.");
  }

  /** @param {any} select @param {any[]} options @returns {{label: string, value: unknown, option: unknown}[]} */
  const described = (select, options) =>
    options
      .flatMap((entry) => entry.options ?? [entry])
      .map((option) => ({
        label: String(select.getOptionLabel(option)),
        value: select.getOptionValue(option),
        option,
      }));

  /** @param {unknown} text */
  const fold = (text) => String(text).replace(/\s+/g, " ").trim().normalize().toLowerCase();

  channel.define("reactSelect", {
    list(_args, element) {
      const select = selectOf(element);
      const options = described(select, select.props.options);
      return {
        ok: true,
        total: options.length,
        options: options.slice(0, MAX_LISTED).map(({ label, value }) => ({ label, value })),
      };
    },

    choose({ value }, element) {
      const select = selectOf(element);
      const options = described(select, select.props.options);
      const whole =
        options.find((each) => each.label === value || String(each.value) === value) ??
        options.find((each) => [each.label, each.value].map(fold).includes(fold(value)));
      const found = whole ? [whole] : options.filter(({ label }) => fold(value) && fold(label).includes(fold(value)));
      if (found.length !== 1) {
        const error = found.length
          ? "Several options match"
          : "Option not found. If they load on typing, use safari_type_text first";
        return { ok: false, error, available: (found.length ? found : options).slice(0, 30).map(({ label }) => label) };
      }
      const [{ option, label }] = found;
      const chosen = select.state.selectValue;
      if (select.props.isDisabled || select.isOptionDisabled(option, chosen))
        return { ok: false, error: "Element is DISABLED" };
      // Choosing it again would take it out of a multiple choice.
      if (!select.isOptionSelected(option, chosen)) select.selectOption(option);
      return { ok: true, selected: label };
    },

    chosen(_args, element) {
      const select = selectOf(element);
      return described(select, select.state.selectValue).map(({ label }) => label);
    },
  });
})();

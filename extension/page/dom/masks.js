// Masks the secrets that the hub can't: a long one in text that is cut here, and a short one in the field that took it.
// The hub sends a secret only to its own origins.
var masks = (() => {
  /** @typedef {{placeholder: string, text: string}} Typed what is typed, and what the agent wrote for it */

  /** The shortest secret. A field of a single digit would mask that digit everywhere. */
  const MIN_LENGTH = 4;

  /** Long secrets. @type {{placeholder: string, finder: RegExp}[]} */
  let known = [];
  /** What the present command types. @type {Typed[]} */
  let typing = [];
  /** @type {Map<Element, Typed>} */
  const fields = new Map();

  warden.define("masks", {
    learn({ masks }) {
      known = masks.flatMap(({ placeholder, pattern }) =>
        pattern ? [{ placeholder, finder: new RegExp(pattern, "gi") }] : [],
      );
      typing = masks.flatMap(({ placeholder, text }) => (text ? [{ placeholder, text }] : []));
    },
  });

  /** @param {string} text */
  const apply = (text) =>
    known.reduce((rest, { placeholder, finder }) => rest.replace(finder, (_, done) => done ?? placeholder), text);

  /** The placeholder for a field's value, if the value is a secret, whole. @param {Element} field @param {string} value */
  function placeholderOf(field, value) {
    const typed = fields.get(field);
    if (typed?.text === value) return typed.placeholder;
    const named = apply(value);
    return named !== value && known.some(({ placeholder }) => placeholder === named) ? named : undefined;
  }

  return {
    apply,
    placeholderOf,

    /** @param {Element} field */
    typedInto: (field) => fields.get(field),

    /** For a field whose value is about to be replaced. @param {Element} field */
    forget: (field) => fields.delete(field),

    /** Notes that a field is about to take `text`. Returns whether that has a secret. @param {Element} field @param {string} text */
    noteTyping(field, text) {
      const typed = typing.find((each) => each.text === text);
      if (typed) fields.set(field, { placeholder: typed.placeholder.trimEnd(), text: text.replace(/\n+$/, "") });
      return !!typed || apply(text) !== text;
    },

    /**
     * Masks a script's result, or a string in it, that is all of a secret field's value. That tells the script nothing,
     * since it can read the field.
     * @param {string} result @param {boolean} isText whether it is a string, and not JSON
     */
    applyToScriptResult(result, isText) {
      for (const field of fields.keys()) {
        const { value } = /** @type {HTMLInputElement} */ (field);
        if (value.length < MIN_LENGTH || apply(value) !== value) continue; // The hub masks a long one.
        const shown = placeholderOf(field, value) ?? dom.MASK;
        const [quoted, hidden] = [JSON.stringify(value), JSON.stringify(shown)];
        result = result === value && isText ? shown : result.replaceAll(quoted, () => hidden);
      }
      return result;
    },
  };
})();

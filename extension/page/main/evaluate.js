// Runs an agent's script in the main world, and turns its result into text.
(() => {
  /** @type {Channel} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];

  /** Tests `eval` separately, so that a script's own EvalError is not mistaken for a Content Security Policy's. */
  function canEval() {
    try {
      return (0, eval)("1") === 1;
    } catch {
      return false;
    }
  }

  /** @type {Record<string, (code: string) => unknown>} */
  const EVALUATORS = {
    eval: (code) => (0, eval)(code),

    compiled() {
      const { compiled } = channel;
      channel.compiled = undefined;
      if (!compiled) throw new Error("The browser could not compile the script.");
      return compiled();
    },

    interpreter(code) {
      const { Sval } = /** @type {any} */ (window).tabwardenSval;
      const interpreter = new Sval({ ecmaVer: "latest", sandBox: false });
      interpreter.run(`exports.result = (async () => {${code}\n})()`);
      return interpreter.exports.result;
    },
  };

  /** JSON, with readable forms of what JSON would lose or choke on. @param {unknown} value */
  function toText(value) {
    if (typeof value === "string") return value;
    if (typeof value === "bigint" || typeof value === "number") return String(value);
    /** @type {unknown[]} */
    const ancestors = [];
    /** @this {unknown} @param {string} _key @param {any} item */
    function replace(_key, item) {
      if (typeof item === "bigint") return String(item);
      if (typeof item !== "object" || item === null) return item;
      while (ancestors.length && ancestors.at(-1) !== this) ancestors.pop();
      if (ancestors.includes(item)) return "[Circular]";
      if (item instanceof Error) return String(item);
      if (item instanceof Node) return `<${item.nodeName.toLowerCase()}>`;
      const isList = item instanceof Set || item instanceof NodeList || item instanceof HTMLCollection;
      const plain = item instanceof Map ? Object.fromEntries(item) : isList ? [...item] : item;
      ancestors.push(item, plain);
      return plain;
    }
    return JSON.stringify(value, replace) ?? "null";
  }

  channel.define("evaluate", {
    async run({ way, code }) {
      if (way === "eval" && !canEval()) return { forbidden: true };
      try {
        const value = await EVALUATORS[way](code);
        return { text: toText(value), isText: typeof value === "string" };
      } catch (error) {
        throw new Error(`Error: ${/** @type {Error} */ (error)?.message ?? toText(error)}`, { cause: error });
      }
    },
  });
})();

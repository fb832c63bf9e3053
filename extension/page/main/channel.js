// The page-world end of page/main-world.js. Files in this folder share the page's globals, so they declare
// none: each finds the channel under `Symbol.for("tabwarden")`.

/**
 * @typedef {object} Channel
 * @property {(family: string, members: Record<string, (args: any, element: any) => unknown>) => void} define
 * @property {(event: string, details: unknown) => void} emit
 * @property {() => Promise<unknown>} [compiled] a script that the debugger has left here
 */

(() => {
  const KEY = Symbol.for("tabwarden");
  if (KEY in window) return;
  const { parse, stringify } = JSON;
  /** @type {Map<string, (args: any, element: any) => unknown>} */
  const commands = new Map();

  /** @param {object} message */
  const send = (message) => dispatchEvent(new CustomEvent("tabwarden:answer", { detail: stringify(message) }));

  /** @param {any} node @param {number | "shadow" | "frame"} step */
  function descend(node, step) {
    if (step === "frame") return node?.contentDocument;
    return step === "shadow" ? node?.shadowRoot : node?.childNodes[step];
  }

  addEventListener("tabwarden:call", async (event) => {
    const { id, name, args, path } = parse(/** @type {CustomEvent<string>} */ (event).detail);
    const command = commands.get(name);
    if (!command) return;
    event.preventDefault();
    try {
      // An element in a closed shadow root arrives as undefined.
      send({ id, result: await command(args ?? {}, path?.reduce(descend, document)) });
    } catch (error) {
      send({ id, error: String(/** @type {Error} */ (error)?.message ?? error) });
    }
  });

  /** @type {Channel} */
  const channel = {
    define(family, members) {
      for (const [name, command] of Object.entries(members)) commands.set(`${family}.${name}`, command);
    },
    emit: (event, details) => send({ event, details }),
  };
  Object.defineProperty(window, KEY, { value: channel });
})();

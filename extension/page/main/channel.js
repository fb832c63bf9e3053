// The main world's end of gate/main-world.js, and of the early calls that the background makes in each new document.
// Files in this folder share the page's globals, so they declare none. Each finds the channel under
// `Symbol.for("tabwarden")`.

/**
 * @typedef {(original: any, self: any, args: any[]) => unknown} Apply
 *
 * @typedef {object} Channel
 * @property {(family: string, members: Record<string, (args: any, element: any) => unknown>) => void} define registers commands
 * @property {(event: string, details: unknown) => void} emit calls the isolated world's listener
 * @property {(payload: {topic: string} & Record<string, unknown>) => void} sendMessage to the background, also with no port
 * @property {(file: string) => boolean} isFirst whether a file is running for the first time in this document
 * @property {(type: string, listener: (event: any) => void) => void} on adds a window listener that survives `document.open`
 * @property {(owner: any, name: string, apply: Apply) => void} wrap replaces a method with a proxy, permanently
 * @property {(callback: () => void) => void} runCallback runs a page's callback, and reports its error as uncaught
 * @property {(view: any) => any[]} windowsIn a window and all frames of its origin inside it
 * @property {{name: string, args?: unknown}[]} calls the early calls. Each is made once its command is defined.
 * @property {() => Promise<unknown>} [compiled] an agent's script, compiled through the debugger
 */

(() => {
  const [KEY, START] = [Symbol.for("tabwarden"), Symbol.for("tabwarden.start")];
  const view = /** @type {any} */ (window);
  /** Left by an earlier script: the early calls, or null in a document that no agent holds. */
  const earlyCalls = view[START];
  delete view[START];
  if (earlyCalls === null) return;

  const { parse, stringify } = JSON;
  /** @type {Map<string, (args: any, element: any) => unknown>} */
  const commands = new Map();
  /** @type {[string, (event: any) => void][]} */
  const listeners = [];
  const files = new Set();

  /** @param {object} message */
  const send = (message) => dispatchEvent(new CustomEvent("tabwarden:answer", { detail: stringify(message) }));
  const listen = () => listeners.forEach(([type, listener]) => addEventListener(type, listener));

  /** @type {Channel} */
  const channel = {
    define(family, members) {
      for (const [name, command] of Object.entries(members)) commands.set(`${family}.${name}`, command);
      makeCalls(`${family}.`);
    },
    emit: (event, details) => send({ event, details }),
    sendMessage: (payload) => dispatchEvent(new CustomEvent("tabwarden:news", { detail: stringify(payload) })),
    isFirst: (file) => !files.has(file) && !!files.add(file),
    on: (type, listener) => (listeners.push([type, listener]), listen()),
    wrap: (owner, name, apply) => void Reflect.set(owner, name, new Proxy(owner[name], { apply })),
    runCallback(callback) {
      try {
        callback();
      } catch (error) {
        reportError(error);
      }
    },
    windowsIn(outer) {
      // A window of another origin has a null prototype.
      if (!outer || !Object.getPrototypeOf(outer)) return [];
      const windows = [outer];
      for (let index = 0; index in outer; index++) windows.push(...channel.windowsIn(outer[index]));
      return windows;
    },
    calls: earlyCalls ?? [],
  };

  /** @param {string} prefix */
  function makeCalls(prefix) {
    for (const { name, args } of channel.calls)
      if (name.startsWith(prefix)) commands.get(name)?.(args ?? {}, undefined);
  }

  /** @param {any} node @param {number | "shadow" | "frame"} step */
  function descend(node, step) {
    if (step === "frame") return node?.contentDocument;
    return step === "shadow" ? node?.shadowRoot : node?.childNodes[step];
  }

  /** @param {CustomEvent<string>} event */
  async function answer(event) {
    const { id, name, args, path } = parse(event.detail);
    const command = commands.get(name);
    if (!command) return;
    event.preventDefault();
    try {
      // An element in a closed shadow root arrives as undefined.
      send({ id, result: await command(args ?? {}, path?.reduce(descend, document)) });
    } catch (error) {
      send({ id, error: String(/** @type {Error} */ (error)?.message ?? error) });
    }
  }

  if (KEY in view) {
    // The existing channel stays. If an older extension left it, it gets the members that it lacks.
    Object.assign(view[KEY], { ...channel, ...view[KEY] });
    if (earlyCalls) dispatchEvent(new CustomEvent("tabwarden:start", { detail: stringify(earlyCalls) }));
    return;
  }

  channel.on("tabwarden:call", answer);
  channel.on("tabwarden:start", ({ detail }) => {
    channel.calls = parse(detail);
    makeCalls("");
  });
  channel.on("tabwarden:unheld", () => (channel.calls = []));
  // `document.open` drops all listeners.
  new MutationObserver(listen).observe(document, { childList: true });
  Object.defineProperty(window, KEY, { value: channel });
})();

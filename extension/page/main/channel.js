// The page-world end of page/gate/main-world.js and background/early.js. Files in this folder share the page's globals,
// so they declare none: each finds the channel under `Symbol.for("tabwarden")`.

/**
 * @typedef {object} Channel
 * @property {(family: string, members: Record<string, (args: any, element: any) => unknown>) => void} define
 * @property {(event: string, details: unknown) => void} emit
 * @property {(news: {topic: string} & Record<string, unknown>) => void} sendNews to the background, also with no port
 * @property {(file: string) => boolean} isFirst whether this is the file's first time in the document
 * @property {(type: string, listener: (event: any) => void) => void} on listens at the window, for good
 * @property {{name: string, args?: unknown}[]} calls the early calls. Each is made once its command is defined.
 * @property {() => Promise<unknown>} [compiled] a script that the debugger has left here
 */

(() => {
  const [KEY, START] = [Symbol.for("tabwarden"), Symbol.for("tabwarden.start")];
  const view = /** @type {any} */ (window);
  /** What a script ahead of this one has found out: the early calls, or null in a document that is not ours. */
  const handed = view[START];
  delete view[START];
  if (handed === null) return;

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
    sendNews: (news) => dispatchEvent(new CustomEvent("tabwarden:news", { detail: stringify(news) })),
    isFirst: (file) => !files.has(file) && !!files.add(file),
    on: (type, listener) => (listeners.push([type, listener]), listen()),
    calls: handed ?? [],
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
    // One that an older extension has left goes on, with what it lacks.
    Object.assign(view[KEY], { ...channel, ...view[KEY] });
    if (handed) dispatchEvent(new CustomEvent("tabwarden:start", { detail: stringify(handed) }));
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

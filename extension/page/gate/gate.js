// The second gate. Every page command starts here, in the same task as the check of this document's origin,
// and passes the check again after every await. Only this is free of races with a navigation.

/**
 * @typedef {{origin: string, sandboxed: boolean, top?: string}} Expected
 *
 * @typedef {object} Run one command's hold on the document. Await only through it.
 * @property {<T>(promise: T | Promise<T>) => Promise<T>} after the promise's value, once the gate has passed again
 * @property {() => Promise<void>} nextTask lets the page's queued work run, also in a hidden tab
 * @property {(ms: number) => Promise<void>} sleep on the background's clock, since a hidden page's timers crawl
 * @property {(result: unknown) => void} setFallback gives the reply to send if the page leaves before the command returns
 * @property {(leaving: true | "tab") => void} sendFallback for a page that may be too busy to say goodbye
 * @property {boolean | "tab"} leaving set by a command that has started a navigation; in a frame, "tab" is that of the top
 *
 * @typedef {(args: any, run: Run) => any} PageCommand
 */

// Injected again after the background was unloaded, when the document's state must stay.
var warden = /** @type {ReturnType<typeof createWarden>} */ (/** @type {any} */ (globalThis).warden);
warden ??= createWarden();
warden.connect();

function createWarden() {
  /** How long the first command waits for a document that is still being parsed. */
  const PARSE_MS = 3000;

  /** @type {typeof chrome} */
  const api = /** @type {any} */ (globalThis).browser?.runtime?.id ? /** @type {any} */ (globalThis).browser : chrome;
  /** @type {Map<string, PageCommand>} */
  const commands = new Map();
  /** @type {Map<number, {stop: (reason: Error) => void, fallback?: object}>} */
  const running = new Map();
  /** @type {Map<number, () => void>} */
  const timers = new Map();
  /** @type {string[]} */
  const loaded = [];
  /** @type {chrome.runtime.Port | undefined} */
  let port;
  let lastTimer = 0;
  let hasWaitedForParse = false;
  /** Undefined until a command has said. @type {boolean | undefined} */
  let isShared;
  let isFenced = false;

  class Refusal extends Error {
    /** @param {string} code @param {string} message */
    constructor(code, message) {
      super(message);
      this.code = code;
    }
  }

  /** A page can redefine `origin` in its own world, but not in ours. */
  function identity() {
    const sandboxed = window.origin === "null";
    // A document without a URL of its own (srcdoc, an empty popup) has its maker's origin.
    return { origin: sandboxed ? location.origin : window.origin, sandboxed };
  }

  /** @param {Expected} expected */
  function isExpected({ origin, sandboxed, top }) {
    const here = identity();
    const ancestors = top === undefined ? [] : [...(location.ancestorOrigins ?? [])];
    const isUnderTop = [undefined, "null", top].includes(ancestors.at(-1));
    return here.origin === origin && here.sandboxed === sandboxed && isUnderTop;
  }

  /** @param {object} message */
  const send = (message) => port?.postMessage(message);

  /** @param {number} ms @returns {Promise<void>} */
  function sleep(ms) {
    return new Promise((resolve) => {
      timers.set(++lastTimer, resolve);
      send({ type: "timer", timer: lastTimer, ms });
    });
  }

  /** @returns {Promise<void>} */
  function nextTask() {
    const { port1, port2 } = new MessageChannel();
    return new Promise((resolve) => {
      port1.onmessage = () => resolve(port1.close());
      port2.postMessage(null);
    });
  }

  /** @returns {Promise<unknown>} */
  const parsed = () => new Promise((resolve) => document.addEventListener("readystatechange", resolve, { once: true }));

  /** @param {{id: number, name: string, args: unknown, deadline: number, expected?: Expected} & Declaration} request */
  async function execute({ id, name, args, deadline, expected, right, atOnce }) {
    const link = port;
    /** @type {PromiseWithResolvers<never>} */
    const stopped = Promise.withResolvers();
    stopped.promise.catch(() => {}); // Most commands never await it.
    /** @type {{stop: (reason: Error) => void, fallback?: object}} */
    const entry = { stop: stopped.reject };

    function pass() {
      if (port !== link) throw new Refusal("replaced", "The page has left.");
      if (Date.now() > deadline) throw new Refusal("timeout", "The deadline passed.");
      // Saying where it is, is all that a document does unchecked.
      if (right === "none") return;
      if (!expected || !isExpected(expected)) throw new Refusal("moved", "The page has moved.");
    }

    /** @type {Run} */
    const run = {
      async after(promise) {
        const value = await Promise.race([promise, stopped.promise]);
        pass();
        return value;
      },
      nextTask: () => run.after(nextTask()),
      sleep: (ms) => run.after(sleep(ms)),
      setFallback: (result) => (entry.fallback = { type: "fallback", id, result, leaving: true }),
      sendFallback: (leaving) => entry.fallback && send(Object.assign(entry.fallback, { leaving })),
      leaving: false,
    };

    /** @type {object} */
    let reply;
    try {
      pass();
      if (document.readyState === "loading" && !hasWaitedForParse && !atOnce) {
        hasWaitedForParse = true;
        await run.after(Promise.race([parsed(), sleep(PARSE_MS)]));
      }
      if (!atOnce && frameClock.wake()) await run.nextTask();
      const command = commands.get(name);
      if (!command) throw new Error(`This extension lacks "${name}". Update it with \`tabwarden setup\`.`);
      running.set(id, entry);
      reply = { result: await command(args ?? {}, run), leaving: run.leaving };
    } catch (error) {
      const code = error instanceof Refusal ? error.code : "failed";
      reply = { error: { code, message: /** @type {Error} */ (error)?.message ?? String(error) } };
    }
    if (port !== link) return;
    running.delete(id);
    send({ type: "reply", id, ...reply });
  }

  /** @param {any} message */
  function receive(message) {
    if (message.type === "run") [isShared, isFenced] = [!!message.shared, message.fenced ?? isFenced];
    if (message.type === "run") return execute(message);
    if (message.type === "lull") return frameClock.afterLull();
    if (message.type === "loaded") return loaded.push(...message.files);
    if (message.type === "cancel") return running.get(message.id)?.stop(new Refusal("cancelled", "Cancelled."));
    timers.get(message.timer)?.();
    return timers.delete(message.timer);
  }

  function disconnect() {
    port?.disconnect();
    port = undefined;
    for (const { stop } of running.values()) stop(new Refusal("unknown", "The page has left."));
    running.clear();
    timers.clear();
  }

  /** Tells the background what had started, so that it knows that all else did not. @param {Event} event */
  function sayGoodbye(event) {
    if (!event.isTrusted) return;
    for (const { fallback } of running.values()) if (fallback) send(fallback);
    send({ type: "bye", running: [...running.keys()] });
    disconnect();
  }

  /** A port opened on the way into the back-forward cache ends unheard. @param {PageTransitionEvent} event */
  const forgetDeadPort = (event) => event.isTrusted && event.persisted && disconnect();

  const sayRerouted = () => send({ type: "rerouted", url: location.href, title: document.title });

  /** @param {Event} event */
  const silence = (event) => event.stopImmediatePropagation();

  /**
   * For a navigation that the agent asked for: "Leave this page?" would wait for a person.
   * Returns whether the browser would ask, in which case page/main/beforeunload.js must be there to hear this.
   */
  function dropLeaveGuards() {
    addEventListener("beforeunload", silence, { capture: true, once: true });
    dispatchEvent(new Event("tabwarden:leave"));
    return navigator.userActivation.hasBeenActive;
  }

  /** @type {Define<PageCommands, Run>} */
  const define = (family, members) => {
    for (const [name, command] of Object.entries(members))
      commands.set(`${family}.${name}`, /** @type {PageCommand} */ (command));
  };

  define("gate", {
    check() {},
    leave: dropLeaveGuards,
    async whereabouts({ whenParsed, wanted }, run) {
      if (whenParsed && document.readyState === "loading") await run.after(parsed());
      if (whenParsed && wanted === location.origin) frameClock.wake();
      const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
      const isEmpty = !document.head?.firstChild && !document.body?.firstChild;
      return { url: location.href, title: document.title, status: load?.responseStatus, isEmpty };
    },
  });

  return {
    /** Offers commands to the background, as `family.name`. */
    define,
    dropLeaveGuards,

    /** On the background's clock, for work outside a command. It never ends if the link does. */
    sleep,

    /** Whether the tab is still held, and is not one of the user's. */
    isAgentsTab: () => isShared === false && !!port,
    isShared: () => isShared,
    isFenced: () => isFenced,
    isConnected: () => !!port,

    isBusy: () => running.size > 0,

    /** For the background's `pageMessages`. @param {string} type @param {object} details */
    emit: (type, details) => send({ ...details, type }),

    /** Tells the hub what the page has done. @param {TabEvent} event */
    report: (event) => send({ type: "event", event }),

    /** Has the next reply on this tab mention something. @param {string} text */
    note: (text) => send({ type: "note", text }),

    reconnect() {
      disconnect();
      this.connect();
    },

    connect() {
      if (port) return;
      const opened = api.runtime.connect({ name: "document" });
      port = opened;
      opened.onMessage.addListener((message) => void (port === opened && receive(message)));
      opened.onDisconnect.addListener(() => port === opened && disconnect());
      addEventListener("pagehide", sayGoodbye, true);
      addEventListener("pageshow", forgetDeadPort, true);
      addEventListener("popstate", sayRerouted, true);
      send({ ...identity(), loaded });
    },
  };
}

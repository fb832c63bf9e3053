// When the browser blocks a popup, a stand-in tab replaces it. This file gives each of the two windows a proxy for the
// other: the popup in its opener, and `opener` in the popup. Each operation on a proxy goes through the background as a
// step, and is applied to the real window a moment later. Nothing can be read back.

/**
 * @typedef {object} StandIns
 * @property {(name: string) => {key: string, view: any} | undefined} find finds the open popup with that name
 * @property {(name: string) => {key: string, view: any}} create
 */

(() => {
  /** @type {(Channel & {standIns: StandIns}) | undefined} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  if (!channel?.isFirst("stand-in")) return;
  const OPENER = "";
  const THE_SENDER = "tabwarden:sender";
  const MAX_RESULTS = 1000;
  const { parse, stringify } = JSON;

  /**
   * @typedef {object} Peer
   * @property {any} view
   * @property {{name: string, closed: boolean, url: string | null}} state `url` is null on another origin
   * @property {Map<number, unknown>} results of the peer's calls in this window, which later steps may use
   */

  /** @type {Map<string, Peer>} */
  const peers = new Map();
  let lastCall = 0;

  /** @param {string} key @param {object} step */
  const send = (key, step) => channel.sendMessage({ topic: "stand-in", key, step });
  /** @param {unknown} value */
  const pack = (value) => stringify([value], (_name, each) => (each === window ? THE_SENDER : each));
  /** @param {string} packed @param {Peer} peer */
  const unpack = (packed, peer) => parse(packed, (_name, each) => (each === THE_SENDER ? peer.view : each))[0];
  const crossOrigin = () => new DOMException("Blocked access to a window of another origin.", "SecurityError");

  /**
   * A proxy for the value at `path` in the other window, starting from the window or from the result of call `root`.
   * @param {string} key @param {number} root @param {string[]} path @returns {any}
   */
  function remote(key, root, path) {
    function unreadable() {
      send(key, { unread: path.join(".") });
      throw new Error(`Tabwarden stands in for this popup, and can't read "${path.join(".")}" from the other window.`);
    }
    return new Proxy(() => {}, {
      get(_target, name) {
        if (name === Symbol.toPrimitive || name === "toJSON") return unreadable;
        return typeof name === "symbol" || name === "then" ? undefined : remote(key, root, [...path, name]);
      },
      set: (_target, name, value) => (send(key, { root, path: [...path, String(name)], value: pack(value) }), true),
      apply(_target, _self, args) {
        send(key, { root, path, args: pack(args), call: ++lastCall });
        return remote(key, lastCall, []);
      },
    });
  }

  /** @param {string} key @param {Peer["state"]} state */
  function locationOf(key, state) {
    /** @param {unknown} url */
    const go = (url) => send(key, { go: { url: new URL(String(url), document.baseURI).href } });
    const own = { assign: go, replace: go, reload: remote(key, 0, ["location", "reload"]) };
    return new Proxy(/** @type {any} */ (own), {
      get(target, name) {
        if (Object.hasOwn(target, name)) return target[name];
        if (state.url === null) throw crossOrigin();
        const url = /** @type {any} */ (new URL(state.url));
        return typeof url[name] === "function" ? url[name].bind(url) : url[name];
      },
      set: (_target, name, value) => (name === "href" ? go(value) : (remote(key, 0, ["location"])[name] = value), true),
    });
  }

  /** A document for the opener to write to, which is mirrored to the stand-in tab. @param {string} key */
  function draft(key) {
    const drafted = document.implementation.createHTMLDocument();
    const show = () => send(key, { html: drafted.documentElement?.outerHTML ?? "", base: document.baseURI });
    const everything = { subtree: true, childList: true, characterData: true, attributes: true };
    new MutationObserver(show).observe(drafted, everything);
    return drafted;
  }

  /** @param {string} key @param {Peer["state"]} state */
  function addPeer(key, state) {
    const location = locationOf(key, state);
    /** @type {Document | undefined} */
    let drafted;
    /** The members that a window exposes to any origin. @type {Record<string | symbol, () => unknown>} */
    const shown = {
      ...Object.fromEntries(["window", "self", "top", "parent", "frames"].map((name) => [name, () => view])),
      closed: () => state.closed,
      length: () => 0,
      opener: () => (key === OPENER ? null : window),
      location: () => location,
      focus: () => () => {},
      blur: () => () => {},
      close: () => () => void (key !== OPENER && ((state.closed = true), send(key, { close: true }))),
      postMessage: () => (/** @type {unknown} */ data, /** @type {any} */ to) => {
        const given = (typeof to === "string" ? to : to?.targetOrigin) ?? "/";
        send(key, { message: pack(data), to: given === "*" || given === "/" ? given : new URL(given).origin });
      },
    };
    /** @type {any} */
    const view = new Proxy(Object.create(null), {
      get(assigned, name) {
        if (Object.hasOwn(shown, name)) return shown[name]();
        if (typeof name === "symbol" || name === "then" || name === "toJSON") return undefined;
        if (state.url === null) throw crossOrigin();
        if (name === "name") return state.name;
        if (name === "origin") return window.origin;
        if (name === "document" && state.url === "about:blank") return (drafted ??= draft(key));
        return name in assigned ? assigned[name] : remote(key, 0, [name]);
      },
      set(assigned, name, value) {
        if (name === "location") location.href = value;
        else if (state.url === null) throw crossOrigin();
        else assigned[name] = remote(key, 0, [])[name] = value;
        return true;
      },
    });
    peers.set(key, { view, state, results: new Map() });
    return { key, view };
  }

  /** Shows the HTML that the opener wrote. Each script in it runs once, as with `document.write`. @param {string} html @param {string} base */
  function show(html, base) {
    const parsed = new DOMParser().parseFromString(html, "text/html");
    if (!parsed.querySelector("base[href]"))
      parsed.head.prepend(Object.assign(parsed.createElement("base"), { href: base }));
    document.documentElement.replaceWith(document.importNode(parsed.documentElement, true));
    for (const inert of document.querySelectorAll("script")) {
      if (!channel?.isFirst(inert.outerHTML)) continue;
      const script = Object.assign(document.createElement("script"), { text: inert.text, async: false });
      for (const { name, value } of inert.attributes) script.setAttribute(name, value);
      inert.replaceWith(script);
    }
  }

  /** @param {Peer} peer @param {{root: number, path: string[], value?: string, args?: string, call?: number}} step */
  function applyStep(peer, { root, path, value, args, call }) {
    const start = root ? peer.results.get(root) : window;
    const owner = path.slice(0, -1).reduce((/** @type {any} */ each, name) => each[name], start);
    const name = /** @type {string} */ (path.at(-1));
    if (value) return void (owner[name] = unpack(value, peer));
    const given = unpack(String(args), peer);
    peer.results.set(Number(call), name ? owner[name](...given) : owner(...given));
    if (peer.results.size > MAX_RESULTS) peer.results.delete(Number(peer.results.keys().next().value));
  }

  channel.on("tabwarden:stand-in", ({ detail }) => {
    const { key, step, from } = parse(detail);
    const peer = peers.get(key);
    if (step.message) {
      const event = new MessageEvent("message", {
        data: peer ? unpack(step.message, peer) : parse(step.message)[0],
        origin: from,
      });
      dispatchEvent(Object.defineProperty(event, "source", { value: peer?.view ?? null }));
    } else if (step.state && peer) Object.assign(peer.state, step.state);
    else if ("html" in step) show(step.html, step.base);
    else if (step.path && peer) applyStep(peer, step);
  });

  channel.standIns = {
    find(name) {
      const [key, peer] =
        [...peers].find(([key, { state }]) => key && name && state.name === name && !state.closed) ?? [];
      return key && peer ? { key, view: peer.view } : undefined;
    },
    create: (name) => addPeer(String(Math.random()), { name, closed: false, url: "about:blank" }),
  };

  /** @type {typeof close | undefined} */
  let ownClose;

  /** Removes the `opener` proxy from a document that Safari's early script mistook for a popup. */
  function disownUnlessPopup() {
    if (!ownClose || channel?.calls.some(({ name }) => name === "standIn.adopt")) return;
    Object.assign(window, { opener: null, close: ownClose });
    ownClose = undefined;
    peers.delete(OPENER);
  }
  for (const type of ["tabwarden:start", "tabwarden:unheld"]) channel.on(type, disownUnlessPopup);

  channel.define("standIn", {
    /** Sets up `opener` in the popup. Safari's first call in a document has no arguments. */
    adopt({ name = "", origin = window.origin }) {
      if (window !== top) return;
      const url = origin === window.origin ? origin : null;
      window.name ||= name;
      const known = peers.get(OPENER);
      if (known) return void (known.state.url = url);
      ownClose = window.close;
      const { view } = addPeer(OPENER, { name: "", closed: false, url });
      Object.assign(window, { opener: view, close: () => void send(OPENER, { close: true }) });
    },
  });
})();

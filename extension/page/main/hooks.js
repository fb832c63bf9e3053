// Puts what would stop the page or open a window to page/act/effects.js first. Where that gives no answer,
// the page is the user's to deal with, and the browser's own function runs.
(() => {
  /** @type {Channel} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  /** @type {WeakSet<object>} */
  const known = new WeakSet();
  /** @type {any} */
  let answer;

  /** Events cross between worlds at once, so the answer is there on return. @param {string} question @param {object} details */
  function ask(question, details) {
    answer = undefined;
    channel.emit(question, details);
    return answer;
  }

  /** @param {any} owner @param {string} name @param {(original: any, self: any, args: any[]) => unknown} apply */
  function wrap(owner, name, apply) {
    Reflect.set(owner, name, new Proxy(owner[name], { apply }));
  }

  /** For a popup that the browser blocked and we open. Pages often open an empty one, and give it a URL later. @param {(url: string) => void} go */
  function standIn(go) {
    const location = Object.defineProperty({ assign: go, replace: go }, "href", { get: () => "about:blank", set: go });
    const blank = document.implementation.createHTMLDocument();
    const popup = { closed: false, document: blank, close() {}, focus() {}, blur() {}, postMessage() {} };
    return Object.defineProperty(popup, "location", { get: () => location, set: go });
  }

  /** @param {Window} view @param {typeof open} original @param {any[]} args */
  function openWindow(view, original, [given = "", name = "_blank", features = ""]) {
    /** @param {unknown} url */
    const resolve = (url) => (url ? new URL(String(url), view.document.baseURI).href : "");
    const url = resolve(given);
    if (!ask("isPopup", { name: String(name || "_blank") })) return original.call(view, given, name, features);
    if (/\bno(opener|referrer)\b(?!\s*=\s*(no|0|false))/i.test(features)) return (ask("popup", { url }), null);
    // Without its features it is a tab, which can be put behind. A window would take the focus.
    const opened = original.call(view, url, name);
    if (!opened) {
      ask("popup", { url, wantsOpener: true });
      return standIn((later) => ask("popup", { url: resolve(later), wantsOpener: true }));
    }
    if (!known.has(opened)) ask("opened", { url });
    known.add(opened);
    return opened;
  }

  /** @param {Window & typeof globalThis} view */
  function hook(view) {
    for (const kind of /** @type {const} */ (["alert", "confirm", "prompt", "print"])) {
      if (!String(view[kind]).includes("[native code]")) continue; // The page draws its own.
      wrap(view, kind, (original, _self, args) => {
        const reply = ask("dialog", { kind, message: String(args[0] ?? ""), suggestion: String(args[1] ?? "") });
        if (reply?.isEndless) throw new Error("Tabwarden stopped a script that raised dialogs without end.");
        return reply ? reply.value : original.apply(view, args);
      });
    }
    wrap(view, "open", (original, _self, args) => openWindow(view, original, args));
    if (view === top) wrap(view, "close", (original) => void (ask("close", {}) || original.call(view)));
    // In an inline handler, `open` is the document's, which with three arguments is the window's.
    wrap(view.Document.prototype, "open", (original, self, args) =>
      args.length > 2 ? view.open(...args) : original.apply(self, args),
    );
    // These two send no event that reaches the window.
    wrap(view.HTMLFormElement.prototype, "submit", (original, form) => {
      const event = new CustomEvent("tabwarden:submit", { cancelable: true });
      if (EventTarget.prototype.dispatchEvent.call(form, event)) original.call(form);
    });
    wrap(view.HTMLElement.prototype, "click", (original, element) => {
      if (element.isConnected) return original.call(element);
      const { localName, type, href, target, rel } = element;
      const link = { href, target, rel, download: element.getAttribute("download") };
      return ask("detachedClick", { localName, type, link })?.isTaken || original.call(element);
    });
  }

  /** Hooks a window and the frames of its origin. @param {any} view */
  function cover(view) {
    // Another origin's window has no prototype for us.
    if (!view || !Object.getPrototypeOf(view)) return;
    if (!known.has(view.HTMLElement)) hook(view);
    known.add(view.HTMLElement);
    for (let index = 0; index in view; index++) cover(view[index]);
  }

  cover(window);
  channel.define("hooks", {
    answer: (given) => void (answer = given),
    cover: (_args, element) => cover(element?.ownerDocument.defaultView ?? window),
    /** Whether the page captures the pointer in the events that the caller sends next, before it awaits. */
    async watchCapture() {
      const original = Element.prototype.setPointerCapture;
      let isCaptured = false;
      Element.prototype.setPointerCapture = () => void (isCaptured = true);
      await null;
      Element.prototype.setPointerCapture = original;
      return isCaptured;
    },
    open: ({ url, name }) => void window.open(url, name),
    // From the extension's world, a `javascript:` link falls under the extension's policy, and does nothing.
    click: (init, element) => element.dispatchEvent(new PointerEvent("click", init)),
  });
})();

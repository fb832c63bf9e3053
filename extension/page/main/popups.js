// Puts what would open or close a window to page/effects/effects.js first. Where that gives no answer,
// the page is the user's to deal with, and the browser's own function runs.
(() => {
  /** @type {Channel & {desk: Desk, standIns: StandIns}} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  /** @type {WeakSet<object>} */
  const known = new WeakSet();
  /** @type {any} */
  let answer;
  const close = window.close;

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

  /**
   * The browser's own popup, if it or the extension's world may open one. Without its features it is a tab, which can
   * be put behind. A window would take the focus.
   * @param {Window} view @param {typeof open} original @param {string} url @param {string} name
   */
  function openReal(view, original, url, name) {
    const opened = original.call(view, url, name || "_blank");
    if (opened) return opened;
    const passing = name || `tabwarden${Math.random()}`;
    const found = ask("allow", { url, name: passing }) && original.call(view, url, passing);
    if (found && !name) found.name = "";
    return found;
  }

  /** @param {Window} view @param {typeof open} original @param {string} url @param {string} name @returns {{view: any, key?: string}} */
  function openPopup(view, original, url, name) {
    const earlier = channel.standIns.find(name);
    const opened = earlier?.view ?? openReal(view, original, url, name);
    if (!opened) {
      const made = channel.standIns.create(name);
      if (ask("popup", { url, standIn: { key: made.key, name } })) return made;
      made.view.close();
      return { view: null };
    }
    if (earlier && url) opened.location = url;
    if (!earlier && !known.has(opened)) {
      // Its first page, if of this origin, takes over the empty one's globals.
      channel.desk.cover(opened);
      ask("opened", { url });
    } else if (url) ask("reused", { url, name });
    known.add(opened);
    return earlier ?? { view: opened };
  }

  /** @param {Window} view @param {typeof open} original @param {any[]} args */
  function openWindow(view, original, [given = "", target = "", features = ""]) {
    const name = /^_blank$/i.test(target) ? "" : String(target);
    const url = given && given !== "about:blank" ? new URL(String(given), view.document.baseURI).href : "";
    if (!ask("isPopup", { name: name || "_blank" })) return original.call(view, given, target, features);
    if (/\bno(opener|referrer)\b(?!\s*=\s*(no|0|false))/i.test(features)) return (ask("popup", { url }), null);
    return openPopup(view, original, url, name).view;
  }

  const ownOpen = window.open;

  /** @param {Window & typeof globalThis} view */
  function hook(view) {
    wrap(view, "open", (original, _self, args) => openWindow(view, original, args));
    if (view === top)
      wrap(view, "close", (original) => void (ask("close", { hasOpener: !!view.opener }) || original.call(view)));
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
    /** Opens the popup that a form names, unless it is open. */
    find({ name }) {
      const { view, key } = openPopup(window, ownOpen, "", name);
      ask("found", { isReal: !!view && !key, key });
    },
    close: () => close.call(window),
    // From the extension's world, a `javascript:` link falls under the extension's policy, and does nothing.
    click: (init, element) => element.dispatchEvent(new PointerEvent("click", init)),
  });
})();

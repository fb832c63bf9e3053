// Hooks the calls that open or close a window, and asks effects/navigations.js what to do. With no answer, the user
// controls the page, and the native function runs.
(() => {
  /** @type {WindowsChannel & {dialogs: DialogState, standIns: StandIns}} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  /** @type {WeakSet<object>} */
  const popups = new WeakSet();
  /** @type {any} */
  let answer;
  const MAX_DELAY_MS = 1000;
  const { close, open: ownOpen } = window;
  const { wrap } = channel;

  /** Asks the isolated world. Events cross worlds synchronously, so the answer is there on return. @param {string} question @param {object} details */
  function ask(question, details) {
    answer = undefined;
    channel.emit(question, details);
    return answer;
  }

  /**
   * Opens a real popup, if the page or the isolated world may. The features are dropped so that it opens as a tab,
   * which can stay in the background. A window would take the focus.
   * @param {Window} view @param {typeof open} original @param {string} url @param {string} name
   */
  function openReal(view, original, url, name) {
    const opened = original.call(view, url, name || "_blank");
    if (opened) return opened;
    const usedName = name || `tabwarden${Math.random()}`;
    const found = ask("allow", { url, name: usedName }) && original.call(view, url, usedName);
    if (found && !name) found.name = "";
    return found;
  }

  /** A name may find a window that an earlier page opened. Another origin's has no prototype. @param {Window} popup */
  const isEmpty = (popup) => !!Object.getPrototypeOf(popup) && popup.location.href === "about:blank";

  /**
   * Loads a new popup's URL once Chromium's debugger listens there. A dialog that opened sooner could not be answered.
   * @param {Window} popup @param {string} url
   */
  function loadWhenReady(popup, url) {
    const waiting = new AbortController();
    const { signal } = waiting;
    const load = () => signal.aborted || (waiting.abort(), popup.location.replace(url));
    addEventListener("tabwarden:popup-ready", (event) => /** @type {CustomEvent} */ (event).detail === url && load(), {
      signal,
    });
    addEventListener("pagehide", load, { signal });
    setTimeout(load, MAX_DELAY_MS);
    popup.addEventListener("beforeunload", () => waiting.abort(), { signal }); // The page has sent it elsewhere.
  }

  /** @param {Window} view @param {typeof open} original @param {string} url @param {string} name @returns {{view: any, key?: string}} */
  function openPopup(view, original, url, name) {
    const earlier = channel.standIns.find(name);
    const isDelayed = !earlier && ask("mustDelay", { url });
    const opened = earlier?.view ?? openReal(view, original, isDelayed ? "" : url, name);
    if (!opened) {
      const made = channel.standIns.create(name);
      if (ask("popup", { url, standIn: { key: made.key, name } })) return made;
      made.view.close();
      return { view: null };
    }
    const isNew = !earlier && !popups.has(opened);
    if (isDelayed && isNew && isEmpty(opened)) loadWhenReady(opened, url);
    else if (isDelayed || (earlier && url)) opened.location = url;
    if (isNew) {
      // In some browsers, a same-origin first page inherits the empty popup's globals, and so these hooks.
      channel.dialogs.hookAll(opened);
      ask("opened", { url });
    } else if (url) ask("reused", { url, name });
    popups.add(opened);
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

  /** @param {Window & typeof globalThis} view */
  function hook(view) {
    wrap(view, "open", (original, _self, args) => openWindow(view, original, args));
    if (view === top)
      wrap(view, "close", (original) => void (ask("close", { hasOpener: !!view.opener }) || original.call(view)));
    // In an inline handler, `open` is `document.open`, which with three arguments acts as `window.open`.
    wrap(view.Document.prototype, "open", (original, self, args) =>
      args.length > 2 ? view.open(...args) : original.apply(self, args),
    );
    // `form.submit()` and a detached element's `click()` fire no event that reaches the window.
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

  channel.inEachWindow(hook);
  channel.define("popups", {
    answer: (given) => void (answer = given),
    open: ({ url, name }) => void window.open(url, name),
    /** Opens the popup that a form names, unless it is open. */
    find({ name }) {
      const { view, key } = openPopup(window, ownOpen, "", name);
      ask("found", { isReal: !!view && !key, key });
    },
    close: () => close.call(window),
    // A `javascript:` link that is clicked from the isolated world is blocked by the extension's Content Security
    // Policy.
    click: (init, element) => element.dispatchEvent(new PointerEvent("click", init)),
  });
})();

// Where links, forms and scripts lead: this page, a frame, a download or a popup. Browsers block the popups of
// a synthetic click. One that needs its opener is opened from here where that is allowed, and the background opens the rest.
var destinations = (() => {
  /** @typedef {{href: string, target: string, rel: string, download?: string | null}} Link */

  const navigation = /** @type {EventTarget | undefined} */ (/** @type {any} */ (window).navigation);
  /** @type {WeakSet<Event>} */
  const seen = new WeakSet();
  /** Verdicts on events that are still with the page's listeners. @type {Set<() => void>} */
  const undecided = new Set();
  /** The action's navigations that load a document. @type {{url: string, view: Window | null, event?: Event}[]} */
  let loads = [];
  /** @type {{url: string, name: string} | undefined} */
  let download;
  let hasRerouted = false;
  let isClosing = false;
  /** @type {string | undefined} */
  let startUrl;

  /** @param {string} url */
  const isWeb = (url) => /^https?:/.test(url);
  /** @param {string} url */
  const safe = (url) => (isWeb(url) ? new URL(url).origin + new URL(url).pathname : `${url.split(":")[0]}:`);

  /** The window that a target names, or null for a new one. @param {Window} view @param {string} name @returns {Window | null} */
  function windowNamed(view, name) {
    const keyword = { "": view, _self: view, _parent: view.parent, _top: view.top, _blank: null }[name.toLowerCase()];
    if (keyword !== undefined) return keyword;
    if (name === view.name) return view;
    for (const owner of /** @type {any[]} */ ([view, view.parent, view.top])) {
      try {
        if (owner[name] && owner[name].window === owner[name]) return owner[name];
        // Firefox shows this world no frame by its name.
        const frame = owner.document.querySelector(`:is(iframe, frame)[name="${CSS.escape(name)}"]`);
        if (frame) return frame.contentWindow;
      } catch {
        // A window of another origin throws for all names but those of its frames.
      }
    }
    return null;
  }

  /** Whether a popup may show it. The extension could open what the page itself may not. @param {string} url */
  const isShowable = (url) => !url || isWeb(url) || url.startsWith(`blob:${window.origin}/`);

  /** Has the background open a tab, and returns whether it will. @param {{url: string, standIn?: object, post?: object}} popup */
  function openPopup({ url, standIn, post }) {
    if (!effects.isAgentsDoing()) return false;
    // The extension's tab would be free of the page's sandbox.
    if (!(url || standIn) || !isShowable(url) || window.origin === "null") {
      warden.report({ kind: "popup blocked", url: url ? safe(url) : undefined });
      return false;
    }
    const isAdmitted = effects.admitPopup();
    if (isAdmitted) warden.emit("popup", { url, standIn, post });
    return isAdmitted;
  }

  /**
   * Chromium lets the extension's world open a popup, which the page then finds by its name. Not in a fenced tab,
   * since the page would have the popup before the fence does.
   * @param {string} url @param {string} name
   */
  const allowPopup = (url, name) =>
    relay.mayOpenPopups() &&
    !warden.isFenced() &&
    effects.isAgentsDoing() &&
    effects.hasRoomForPopup() &&
    isShowable(url) &&
    !!window.open("", name);

  /** Opens the popup of that name, unless it is open. Its `key` is that of a tab that stands in for it. @param {string} name */
  function findPopup(name) {
    /** @type {{isReal?: boolean, key?: string}} */
    let found = {};
    effects.answering("found", (details) => void (found = details));
    effects.tell("hooks.find", { name });
    return found;
  }

  /**
   * Sends a form into a real popup of its own, and returns whether there is one.
   * @param {HTMLElement} control @param {string} attribute @param {string} url by which Safari's new tab is known
   */
  function aimAtNewPopup(control, attribute, url) {
    const [name, before] = [`tabwarden${Math.random()}`, control.getAttribute(attribute)];
    const opened = effects.hasRoomForPopup() && !(warden.isFenced() && relay.mayOpenPopups()) && window.open("", name);
    if (!opened) return false;
    control.setAttribute(attribute, name);
    if (effects.admitPopup()) warden.emit("popup opened", { url });
    warden.sleep(0).then(() => {
      if (before === null) control.removeAttribute(attribute);
      else control.setAttribute(attribute, before);
    });
    return true;
  }

  /** Returns whether the browser is to go on. @param {string} url @param {Window} view @param {Event} [event] */
  function load(url, view, event) {
    const action = effects.action();
    if (!action) return true;
    if (view === window && !effects.mayLeave()) return false;
    if (view === window || view === window.top) action.run.sendFallback(view === window.top ? "tab" : true);
    loads.push({ url, view, event });
    return true;
  }

  /** Returns whether the browser is to go on. @param {Link} link @param {Window} view */
  function followLink({ href, target, rel, download: name }, view) {
    if (!href || href.startsWith("javascript:")) return true;
    const isOwn = /^(blob|data):/.test(href) || href.startsWith(`${window.origin}/`);
    if (typeof name === "string" && isOwn) {
      download = { url: href, name };
      return true;
    }
    if (!isWeb(href) && !href.startsWith("blob:")) return (warden.note(`The link leads to ${safe(href)}`), true);
    const destination = windowNamed(view, target);
    if (destination) {
      const isFragment = destination === view && href.startsWith(`${view.location.href.split("#")[0]}#`);
      return isFragment || load(href, destination);
    }
    if (keepsOpener(target, rel)) effects.tell("hooks.open", { url: href, name: target });
    else openPopup({ url: href });
    return false;
  }

  /** Returns whether the browser is to go on. @param {HTMLFormElement} form @param {HTMLElement | null} submitter */
  function followForm(form, submitter) {
    /** @param {string} name */
    const setting = (name) =>
      submitter?.getAttribute(`form${name}`) ?? Element.prototype.getAttribute.call(form, name) ?? "";
    const owner = form.ownerDocument;
    const [method, url] = [setting("method").toLowerCase(), URL.parse(setting("action") || owner.URL, owner.baseURI)];
    if (method === "dialog" || !url || !isWeb(url.href)) return true;
    const target = setting("target") || baseTarget(owner);
    const destination = windowNamed(owner.defaultView ?? window, target);
    if (destination) return load(url.href, destination);
    const { isReal, key } = keepsOpener(target, setting("rel")) && !/^_blank$/i.test(target) ? findPopup(target) : {};
    if (isReal) return true;
    /** @type {[string, string][]} */
    const fields = [];
    let hasFiles = false;
    new FormData(form, submitter).forEach((value, name) => {
      if (typeof value === "string") fields.push([name, value]);
      else hasFiles ||= value.name !== "";
    });
    if (method !== "post") url.search = fields.map((pair) => pair.map(encodeURIComponent).join("=")).join("&");
    const post = method === "post" ? { fields, enctype: setting("enctype") } : undefined;
    if (post && hasFiles) {
      if (!key && aimAtNewPopup(submitter ?? form, submitter ? "formtarget" : "target", url.href)) return true;
      warden.note(
        "The form was not sent: this browser lets no files be posted to a new tab. Have the user allow popups for this site, or remove the form's target with safari_evaluate.",
      );
    } else if (key) warden.emit("news", { news: { topic: "stand-in", key, step: { go: { url: url.href, ...post } } } });
    else openPopup({ url: url.href, post });
    return false;
  }

  /** @param {string} target @param {string} rel */
  const keepsOpener = (target, rel) =>
    /\bopener\b/i.test(rel) || (!/^_blank$/i.test(target) && !/\bno(opener|referrer)\b/i.test(rel));

  /** @param {Document} owner */
  const baseTarget = (owner) => owner.querySelector("base[target]")?.getAttribute("target") ?? "";

  /** Runs `follow` after the page's last listener, unless that prevented the default. @param {Event} event @param {() => boolean} follow */
  function lastOfAll(event, follow) {
    if (seen.has(event)) return;
    seen.add(event);
    const path = event.composedPath().slice(0, event.bubbles ? undefined : 1);
    const decide = () => {
      undecided.delete(decide);
      for (const node of path) node.removeEventListener(event.type, listener);
      if (!event.defaultPrevented && !follow()) event.preventDefault();
    };
    /** @param {Event} heard */
    const listener = (heard) => {
      if (heard === event && (event.cancelBubble || event.currentTarget === path.at(-1))) decide();
    };
    for (const node of path) node.addEventListener(event.type, listener);
    if (effects.action()) undecided.add(decide);
  }

  function refuseChooser() {
    warden.report({ kind: "file chooser" });
    return false;
  }

  /** @param {Event} event */
  function onClick(event) {
    const path = /** @type {HTMLElement[]} */ (event.composedPath());
    if (path[0].matches?.("input[type=file]")) return lastOfAll(event, refuseChooser);
    const link = path.find((node) => node.matches?.("a[href], area[href]"));
    if (!link || link.isContentEditable) return;
    lastOfAll(event, () => {
      const owner = link.ownerDocument;
      const href = URL.parse(link.getAttribute("href") ?? "", owner.baseURI)?.href ?? "";
      const [target, rel, name] = ["target", "rel", "download"].map((each) => link.getAttribute(each));
      const described = { href, target: target ?? baseTarget(owner), rel: rel ?? "", download: name };
      return followLink(described, owner.defaultView ?? window);
    });
  }

  /** @param {Event} event */
  function onSubmit(event) {
    const [form, action] = [/** @type {HTMLFormElement} */ (event.target), effects.action()];
    if (form.localName !== "form") return;
    if (action) action.hasSubmitted = true;
    const follow = () => followForm(form, /** @type {SubmitEvent} */ (event).submitter ?? null);
    if (event.type === "submit") lastOfAll(event, follow);
    else if (!follow()) event.preventDefault();
  }

  /** @param {any} event */
  function onNavigate(event) {
    const { url, sameDocument } = event.destination;
    if (sameDocument || url === download?.url) return;
    if (typeof event.downloadRequest === "string") download = { url, name: event.downloadRequest };
    else if (isWeb(url) && !load(url, window, event)) event.preventDefault();
  }

  /** @param {(event: Event) => void} listener @returns {(event: Event) => void} */
  const ifAgents = (listener) => (event) => void (effects.isAgentsDoing() && listener(event));
  const LISTENERS = Object.entries({
    click: ifAgents(onClick),
    submit: ifAgents(onSubmit),
    "tabwarden:submit": ifAgents(onSubmit),
  });

  /** @param {EventTarget} root */
  const listenAt = (root) => LISTENERS.forEach(([type, listener]) => root.addEventListener(type, listener, true));

  listenAt(window);
  navigation?.addEventListener("navigate", (event) => effects.action() && onNavigate(event));
  // A router that intercepts a navigation keeps the document.
  navigation?.addEventListener("currententrychange", (/** @type {any} */ { navigationType }) => {
    hasRerouted ||= !!navigationType && loads.some(({ url }) => url === location.href);
  });
  effects.answering("isPopup", ({ name }) => effects.isAgentsDoing() && !windowNamed(window, String(name)) && {});
  effects.answering("allow", ({ url, name }) => allowPopup(String(url), String(name)) && {});
  effects.answering("popup", ({ url, standIn }) => openPopup({ url: String(url), standIn }) && {});
  effects.answering(
    "reused",
    ({ url, name }) => void warden.note(`The page sent its open popup "${name}" to ${safe(String(url))}`),
  );
  effects.answering("opened", ({ url }) => {
    if (effects.isAgentsDoing() && effects.admitPopup()) warden.emit("popup opened", { url: String(url) });
  });
  // A tab that closes in mid-action would take the reply with it.
  effects.answering(
    "close",
    ({ hasOpener }) => (isClosing = !!effects.action() && (hasOpener || history.length === 1)) && {},
  );
  effects.answering("detachedClick", ({ localName, type, link }) => {
    if (!effects.isAgentsDoing()) return undefined;
    return { isTaken: localName === "a" ? !followLink(link, window) : type === "file" && !refuseChooser() };
  });

  return {
    /** Also listens where an element's events go, which may be short of this window. @param {Element} element */
    cover(element) {
      const [root, view] = [element.getRootNode(), element.ownerDocument.defaultView];
      if (root !== element.ownerDocument) listenAt(root);
      if (!view || view === window) return;
      listenAt(view);
      effects.tell("hooks.cover", {}, element);
    },

    /** As an action starts. */
    begin() {
      [loads, download, hasRerouted, isClosing, startUrl] = [[], undefined, false, false, location.href];
    },

    /** As an action ends: says where it led. @param {Run} run */
    finish(run) {
      for (const decide of undecided) decide();
      // The background's clock ticks only after it has the reply.
      if (isClosing)
        run.sleep(0).then(
          () => effects.tell("hooks.close"),
          () => {},
        );
      const isCancelled = loads.at(-1)?.event?.defaultPrevented;
      const last = isCancelled || hasRerouted ? undefined : loads.at(-1);
      if (isClosing || last?.view === window.top) run.leaving = "tab";
      else if (last) warden.report({ kind: "frame loading", url: safe(last.url) });
      else if (location.href !== startUrl)
        warden.report({ kind: "rerouted", url: safe(location.href) + location.hash });
    },
  };
})();

// Moving the focus within the page. A page without the system's focus moves it silently, so the events are
// sent from here.
var focusing = (() => {
  const FOCUSABLE =
    "a[href], area[href], button, input:not([type=hidden]), select, textarea, summary, [tabindex], " +
    "[contenteditable]:not([contenteditable=false]), audio[controls], video[controls]";

  /** The field that was typed in and has yet to send `change`. @type {Element | undefined} */
  let edited;
  const forgetEdit = () => (edited = undefined);

  /** The element that the page was last told has the focus. @type {Element | null} */
  let announced = null;
  /** @param {Event} event */
  function hear({ isTrusted, type, target, currentTarget }) {
    if (isTrusted && target !== currentTarget) announced = type === "focusout" ? null : current();
  }
  /** WebKit sends the events itself, also in a frame. @param {Window | null} view */
  const listenIn = (view) =>
    ["focus", "focusin", "focusout"].forEach((type) => view?.addEventListener(type, hear, true));
  listenIn(window);

  function current() {
    const element = dom.activeElement();
    const isNone =
      element === element?.ownerDocument.body && !(/** @type {HTMLElement} */ (element)?.isContentEditable);
    return isNone ? null : /** @type {HTMLElement | null} */ (element);
  }

  /** Sends the `change` that leaving a field, or Enter in it, would, unless the browser has. */
  function commit() {
    const field = /** @type {HTMLInputElement | undefined} */ (edited);
    if (!field) return;
    forgetEdit();
    // The browser may yet send its own for the same value.
    const { value } = field;
    /** @param {Event} event */
    function swallow(event) {
      if (!event.isTrusted || event.target !== field) return;
      if (field.value === value) event.stopImmediatePropagation();
      outermost.removeEventListener("change", swallow, true);
    }
    const outermost = /** @type {any} */ (field.getRootNode()).defaultView ?? field.getRootNode();
    outermost.addEventListener("change", swallow, true);
    field.dispatchEvent(new Event("change", { bubbles: true }));
  }

  /** Sends the events of any move of the focus that the browser kept quiet about, be it ours or the page's. Returns whether it did. */
  function catchUp() {
    const [from, to] = [announced, current()];
    if (to === from) return false;
    if (document.hasFocus()) return ((announced = to), false);
    const [left, entered] = [from, to].map((element) => element?.ownerDocument);
    const isCrossing = !!left && !!entered && left !== entered;
    /** @param {Element | null} element @param {string[]} types @param {Element | null} other */
    function send(element, types, other) {
      const init = {
        composed: true,
        relatedTarget: isCrossing ? null : other,
        view: element?.ownerDocument.defaultView,
      };
      for (const type of element?.isConnected && !dom.isFrame(element) ? types : []) {
        if (element === to && announced !== to) return;
        element?.dispatchEvent(new FocusEvent(type, { ...init, bubbles: type === types[1] }));
      }
    }
    // The page's handlers may move the focus on, which comes back here.
    announced = to;
    if (from === edited) commit();
    if (isCrossing && !dom.isFrame(/** @type {Element} */ (from))) forget(/** @type {HTMLElement} */ (from));
    send(from, ["blur", "focusout"], to);
    if (isCrossing) left.defaultView?.dispatchEvent(new FocusEvent("blur"));
    if (isCrossing) entered.defaultView?.dispatchEvent(new FocusEvent("focus"));
    send(to, ["focus", "focusin"], from);
    return true;
  }

  mainWorld.on("focus", () => (effects.action() || warden.isAgentsTab()) && catchUp());

  /**
   * In a hidden tab of Firefox, a frame keeps its active element when the focus leaves it. Focusing that element
   * again then does nothing, and keys go to whatever has the focus outside.
   * @param {HTMLElement} element
   */
  function forget(element) {
    const owner = element.ownerDocument;
    const isActive = /** @type {Document} */ (element.getRootNode()).activeElement === element;
    if (isActive && owner.defaultView !== top && !owner.hasFocus()) element.blur();
  }

  /** @param {Element | null} given */
  function moveTo(given) {
    const element = /** @type {HTMLElement | null} */ (given);
    if (element && (element !== current() || window !== top)) forget(element);
    if (element) listenIn(element.ownerDocument.defaultView);
    if (element) element.focus({ preventScroll: true });
    else current()?.blur();
    catchUp();
    if (!isHolder) warden.emit("took focus", {});
    isHolder = true;
  }

  /** Whether background/input.js knows that this is the document with the focus. */
  let isHolder = false;
  warden.define("focusing", {
    lose({ isSameOrigin }) {
      isHolder = false;
      const element = current();
      if (element && !isSameOrigin && !dom.isFrame(element)) element.blur();
      catchUp();
    },
  });

  /** What a press on an element gives the focus to. @param {Element} hit */
  function takerOf(hit) {
    const { body } = hit.ownerDocument;
    for (let each = /** @type {Element | null} */ (hit); each && !dom.isFrame(each); each = dom.parentOf(each)) {
      if (each.matches(FOCUSABLE) || each.shadowRoot?.delegatesFocus) return each;
    }
    return body?.isContentEditable ? body : null;
  }

  /** Text is sent to whatever has the focus, so this comes before any. @param {Element} field */
  function requireIn(field) {
    const now = current();
    if (dom.contains(field, now)) return;
    const where = now ? `is on ${dom.describe(now)}` : "has left it";
    const advice = now ? "If the text is meant for that, name it." : "Click it, and look at the page.";
    throw new Error(`The page keeps the focus from ${dom.describe(field)}: it ${where}. No text went there. ${advice}`);
  }

  /** Those that Tab visits, in its order. */
  function tabStops() {
    const scope = dom.querySelectorAll("dialog:modal").at(-1) ?? document.documentElement;
    /** @type {(element: Element) => HTMLElement[]} */
    const within = (element) => {
      if (element.matches("[inert], :disabled:not(fieldset)")) return [];
      const children = dom.childrenOf(element).filter((node) => node.nodeType === Node.ELEMENT_NODE);
      const own = element.matches(FOCUSABLE) ? [/** @type {HTMLElement} */ (element)] : [];
      return [...own, .../** @type {Element[]} */ (children).flatMap(within)];
    };
    /** @param {HTMLElement} element */
    const rank = (element) => (element.tabIndex > 0 ? element.tabIndex : 2 ** 31);
    const stops = within(scope).filter((element) => {
      const isSkipped = Number(element.getAttribute("tabindex")) < 0 || !dom.isVisible(element);
      return element === current() || (!isSkipped && !isSkippedRadio(/** @type {HTMLInputElement} */ (element)));
    });
    return stops.sort((a, b) => rank(a) - rank(b));
  }

  /** @param {HTMLInputElement} radio */
  function groupOf(radio) {
    const radios = /** @type {ParentNode} */ (radio.getRootNode()).querySelectorAll("input[type=radio]:enabled");
    const all = /** @type {HTMLInputElement[]} */ ([...radios]);
    return radio.name ? all.filter(({ name, form }) => name === radio.name && form === radio.form) : [radio];
  }

  /** A group is one stop. @param {HTMLInputElement} radio */
  function isSkippedRadio(radio) {
    if (radio.type !== "radio") return false;
    const group = groupOf(radio);
    return radio !== (group.find(({ checked }) => checked) ?? group[0]);
  }

  return {
    current,
    commit,
    moveTo,
    groupOf,
    catchUp,
    takerOf,
    requireIn,

    /** @param {Element} field */
    markEdited(field) {
      edited = field;
      field.addEventListener("change", forgetEdit, { once: true });
    },

    /** As a press of the mouse does. @param {Element} hit */
    moveNear(hit) {
      const taker = takerOf(hit);
      const view = hit.ownerDocument.defaultView;
      moveTo(taker);
      if (!taker && view !== top) view?.focus();
    },

    /** @param {1 | -1} direction */
    step(direction) {
      const stops = tabStops();
      const index = stops.indexOf(/** @type {HTMLElement} */ (current()));
      const next = stops.at(index < 0 ? Math.min(direction, 0) : (index + direction) % stops.length);
      if (!next) return;
      moveTo(next);
      scrolling.reveal(next, "nearest");
      if (next.localName === "input" && next === current()) /** @type {HTMLInputElement} */ (next).select();
    },
  };
})();

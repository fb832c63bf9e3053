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
  addEventListener("focusin", (event) => event.isTrusted && (announced = current()), true);
  addEventListener("focusout", (event) => event.isTrusted && (announced = null), true);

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
    // Setting the value keeps the browser from sending a second one.
    if (field.value) Object.assign(field, { value: field.value });
    field.dispatchEvent(new Event("change", { bubbles: true }));
  }

  /** Sends the events of any move of the focus that the browser kept quiet about, be it ours or the page's. Returns whether it did. */
  function catchUp() {
    const [from, to] = [announced, current()];
    announced = to;
    if (to === from || document.hasFocus()) return false;
    if (from === edited) commit();
    /** @param {Element | null} element @param {string} type @param {boolean} bubbles @param {Element | null} relatedTarget */
    const send = (element, type, bubbles, relatedTarget) =>
      element?.isConnected && element.dispatchEvent(new FocusEvent(type, { bubbles, composed: true, relatedTarget }));
    send(from, "blur", false, to);
    send(from, "focusout", true, to);
    send(to, "focus", false, from);
    send(to, "focusin", true, from);
    return true;
  }

  /** @param {Element | null} element */
  function moveTo(element) {
    if (element) /** @type {HTMLElement} */ (element).focus({ preventScroll: true });
    else current()?.blur();
    catchUp();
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

    /** @param {Element} field */
    markEdited(field) {
      edited = field;
      field.addEventListener("change", forgetEdit, { once: true });
    },

    /** As a press of the mouse does. @param {Element} hit */
    moveNear: (hit) => moveTo(dom.closest(hit, FOCUSABLE)),

    /** @param {1 | -1} direction */
    step(direction) {
      const stops = tabStops();
      const index = stops.indexOf(/** @type {HTMLElement} */ (current()));
      const next = stops.at(index < 0 ? Math.min(direction, 0) : (index + direction) % stops.length);
      if (!next) return;
      moveTo(next);
      scrolling.reveal(next, "nearest");
      if (next.localName === "input") /** @type {HTMLInputElement} */ (next).select();
    },
  };
})();

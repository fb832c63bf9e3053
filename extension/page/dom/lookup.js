// Finds the element that a tool's arguments name.

/** @typedef {{ref?: string, selector?: string, text?: string, x?: number, y?: number}} Target */

var lookup = (() => {
  class NotFound extends Error {
    /** @param {string} rest of the message */
    constructor(rest) {
      super(`Element not found${rest}`);
    }
  }

  const CONTROL =
    "a[href], button, input, select, textarea, summary, label, [onclick], [role=button], [role=link], [role=tab], " +
    "[role^=menuitem], [role=option], [role=checkbox], [role=radio], [role=switch], [role=treeitem]";
  const LABELS = ["aria-label", "placeholder", "title", "alt"];
  const BUTTON_INPUT = "input:is([type=submit], [type=button], [type=reset])";
  const LABELLED = [BUTTON_INPUT, ...LABELS.map((name) => `[${name}]`)].join();

  /** Removes spaces and case for comparing, since markup changes the first and CSS the second. @param {string | null} text */
  const fold = (text) => dom.plainQuotes((text ?? "").replace(/[\s\u00ad\u200b]+/g, "")).toLowerCase();

  /** Puts a space on both sides of every word. @param {string | null} text */
  const spaced = (text) => ` ${text} `.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ");

  /** The first visible match, or else the first. Pages keep hidden copies for other screen sizes. @param {string} selector */
  function bySelector(selector) {
    let first = null;
    for (const element of dom.matches(selector)) {
      if (dom.isVisible(element)) return element;
      first ??= element;
    }
    return first;
  }

  /** The innermost elements whose text holds `wanted`. @param {Node} parent @param {string} wanted @returns {Element[]} */
  function holders(parent, wanted) {
    const found = [];
    for (let node = parent.firstChild; node; node = node.nextSibling) {
      const element = /** @type {Element} */ (node);
      if (node.nodeType !== Node.ELEMENT_NODE || !fold(node.textContent).includes(wanted)) continue;
      const inner = holders(element, wanted);
      const isOwn = [...node.childNodes].some(
        (n) => n.nodeType === Node.TEXT_NODE && fold(n.nodeValue).includes(wanted),
      );
      found.push(inner, isOwn || !inner.length ? [element] : []);
    }
    return found.flat();
  }

  /** The best visible match. Prefers the whole text, then whole words, a dialog, a control, and the shortest. @param {string} text */
  function byText(text) {
    const wanted = fold(text);
    if (!wanted) return null;
    /** @type {{element: Element, rank: number} | undefined} */
    let best;
    /** @param {Element} element @param {string | null} label */
    const consider = (element, label) => {
      const folded = fold(label);
      if (!folded.includes(wanted) || !dom.isVisible(element)) return;
      const control = dom.closest(element, CONTROL);
      const isInDialog = dom.closest(element, "dialog:modal, [aria-modal=true]");
      const isInAWord = folded !== wanted && !spaced(label).includes(spaced(text));
      const misses = [folded !== wanted, isInAWord, !isInDialog, !control, dom.oneLine(label) !== dom.oneLine(text)];
      const rank = misses.reduce((sum, miss) => sum * 2 + Number(miss), 0) - 1 / folded.length;
      if (best && best.rank <= rank) return;
      // A large clickable area may hold many things, so a control replaces the match only if it has no other text.
      const standsIn = control && element.localName !== "option" && fold(dom.textOf(control)) === folded;
      best = { element: standsIn ? control : element, rank };
    };
    for (const root of dom.roots()) {
      for (const element of holders(root, wanted)) consider(element, dom.textOf(element));
      const { host, childNodes } = /** @type {ShadowRoot} */ (root);
      if (host) for (const node of childNodes) if (node.nodeType === Node.TEXT_NODE) consider(host, node.nodeValue);
      for (const element of root.querySelectorAll(LABELLED)) {
        for (const name of LABELS) consider(element, element.getAttribute(name));
        if (element.matches(BUTTON_INPUT)) consider(element, element.getAttribute("value"));
      }
    }
    return best?.element ?? null;
  }

  /** The target's element, or null. A stale ref throws, since it will never match again. @param {Target} target */
  function find({ ref, selector, text, x, y }) {
    if (ref) return refs.resolve(ref);
    if (selector) return bySelector(selector);
    if (text) return byText(text);
    if (x !== undefined && y !== undefined) return dom.elementFromPoint(x, y);
    throw new NotFound(": name one by ref, selector or text, or by both x and y.");
  }

  /** The target's element, by the first given of ref, selector, text and point. Throws if there is none. @param {Target} target */
  function element(target) {
    const found = find(target);
    if (found) return found;
    const { selector, text, x, y } = target;
    if (!selector && !text) {
      throw new NotFound(` at (${x}, ${y}): the viewport is ${innerWidth}x${innerHeight}.`);
    }
    const hasForeignFrame = dom
      .querySelectorAll(dom.FRAMES)
      .some((frame) => dom.isFrame(frame) && !dom.documentOf(frame));
    const advice = hasForeignFrame ? " To look in a frame of another origin, pass `frame`." : "";
    const wanted = selector ? dom.truncate(selector, 200) : `text "${dom.truncate(text ?? "", 200)}"`;
    // The snapshot shows roles, which read like tag names.
    const byRole = selector && /^[a-z]+$/.test(selector) && `[role=${selector}]`;
    if (byRole && bySelector(byRole)) throw new NotFound(`: ${wanted}. For that role, pass ${byRole}.`);
    throw new NotFound(`: ${wanted}. See safari_snapshot, or safari_wait_for it.${advice}`);
  }

  return { find, element, NotFound };
})();

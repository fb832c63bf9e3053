// The one way from a tool's arguments to an element.
var lookup = (() => {
  /** @typedef {{ref?: string, selector?: string, text?: string, x?: number, y?: number}} Target */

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

  /** Markup adds and drops spaces, and CSS changes case. @param {string | null} text */
  const fold = (text) => dom.plain((text ?? "").replace(/[\s\u00ad\u200b]+/g, "")).toLowerCase();

  /** With a space on both sides of every word. @param {string | null} text */
  const spaced = (text) => ` ${text} `.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ");

  /** The first that is visible, since pages keep hidden twins for other screen sizes. @param {string} selector */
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

  /** Among visible elements: a whole match, whole words, one in a dialog, a control, then the shortest. @param {string} text */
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
      const misses = [folded !== wanted, isInAWord, !isInDialog, !control, dom.squeeze(label) !== dom.squeeze(text)];
      const rank = misses.reduce((sum, miss) => sum * 2 + Number(miss), 0) - 1 / folded.length;
      if (best && best.rank <= rank) return;
      // A large clickable area may hold many things, so only a control that says no more stands in for its text.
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

  /** Null where nothing matches. A stale ref throws, since it will never match again. @param {Target} target */
  function find({ ref, selector, text, x, y }) {
    if (ref) return refs.resolve(ref);
    if (selector) return bySelector(selector);
    if (text) return byText(text);
    if (x !== undefined && y !== undefined) return dom.elementFromPoint(x, y);
    throw new NotFound(": name one by ref, selector or text, or by both x and y.");
  }

  /** By the first that is given of ref, selector, text and point. @param {Target} target */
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
    const wanted = selector ? dom.clip(selector, 200) : `text "${dom.clip(text ?? "", 200)}"`;
    // The snapshot shows roles, which read like tag names.
    const byRole = selector && /^[a-z]+$/.test(selector) && `[role=${selector}]`;
    if (byRole && bySelector(byRole)) throw new NotFound(`: ${wanted}. For that role, pass ${byRole}.`);
    throw new NotFound(`: ${wanted}. See safari_snapshot, or safari_wait_for it.${advice}`);
  }

  return { find, element, NotFound };
})();

// The areas of an image map are links without boxes, and Firefox finds none of them at a point.
var imageMaps = (() => {
  /** Each way across an area's bounds, in the search for a point that is its own. */
  const PROBES = 15;

  /** @param {Element} image @returns {HTMLAreaElement[]} */
  function areasOf(image) {
    const name = image.localName === "img" && image.getAttribute("usemap")?.split("#")[1];
    if (!name) return [];
    const maps = [.../** @type {Document} */ (image.getRootNode()).querySelectorAll("map")];
    return [...(maps.find((map) => map.name === name || map.id === name)?.querySelectorAll("area") ?? [])];
  }

  /** The first drawn image that uses an area. @param {Element} area */
  function imageOf(area) {
    if (area.localName !== "area") return undefined;
    const images = /** @type {Document} */ (area.getRootNode()).querySelectorAll("img[usemap]");
    return [...images].find((image) => image.checkVisibility() && areasOf(image).some((each) => each === area));
  }

  /** In the image's own pixels. @param {HTMLAreaElement} area @param {HTMLElement} image */
  function shapeOf(area, image) {
    const numbers = (area.coords.match(/-?[\d.]+/g) ?? []).map(Number);
    const kind = area.shape.toLowerCase();
    if (kind.startsWith("circ")) {
      const [x, y, radius] = numbers;
      /** @param {number} px @param {number} py */
      const holds = (px, py) => Math.hypot(px - x, py - y) <= radius;
      return { xs: [x - radius, x + radius], ys: [y - radius, y + radius], holds };
    }
    const [left, top, right, bottom] = kind === "default" ? [0, 0, image.offsetWidth, image.offsetHeight] : numbers;
    const corners = kind.startsWith("poly") ? numbers : [left, top, right, top, right, bottom, left, bottom];
    const [xs, ys] = [0, 1].map((axis) => corners.filter((_, index) => index % 2 === axis));
    /** A ray from a point inside crosses an odd number of edges. @param {number} px @param {number} py */
    function holds(px, py) {
      const crossed = ys.filter((y, index) => {
        const last = (index || ys.length) - 1;
        return y > py !== ys[last] > py && px < xs[index] + ((xs[last] - xs[index]) * (py - y)) / (ys[last] - y);
      });
      return crossed.length % 2 === 1;
    }
    return { xs, ys, holds };
  }

  /** Where the image's pixels lie in its document's viewport. @param {HTMLElement} image */
  function placeOf(image) {
    const { x, y, width } = image.getBoundingClientRect();
    return { x, y, scale: width / image.offsetWidth || 1 };
  }

  return {
    areasOf,
    imageOf,

    /** The area at a point of the image's viewport, if any. @param {Element} element @param {{x: number, y: number}} point */
    areaAt(element, point) {
      const image = /** @type {HTMLElement} */ (element);
      return areasOf(image).find((area) => {
        const { x, y, scale } = placeOf(image);
        return shapeOf(area, image).holds((point.x - x) / scale, (point.y - y) / scale);
      });
    },

    /** Small boxes that lie in an area and under no earlier one, the most central first. @param {Element} element */
    boxesOf(element) {
      const [area, image] = [/** @type {HTMLAreaElement} */ (element), /** @type {HTMLElement} */ (imageOf(element))];
      if (!image) return [];
      const areas = areasOf(image);
      const earlier = areas.slice(0, areas.indexOf(area)).map((other) => shapeOf(other, image));
      const { xs, ys, holds } = shapeOf(area, image);
      const fractions = Array.from({ length: PROBES }, (_, index) => (index + 0.5) / PROBES);
      /** @param {number[]} ends @param {number} fraction */
      const between = (ends, fraction) => Math.min(...ends) + (Math.max(...ends) - Math.min(...ends)) * fraction;
      const { x, y, scale } = placeOf(image);
      return fractions
        .flatMap((across) => fractions.map((down) => [across, down]))
        .sort(([a, b], [c, d]) => Math.hypot(a - 0.5, b - 0.5) - Math.hypot(c - 0.5, d - 0.5))
        .map(([across, down]) => [between(xs, across), between(ys, down)])
        .filter(([px, py]) => holds(px, py) && !earlier.some((other) => other.holds(px, py)))
        .map(([px, py]) => new DOMRect(x + px * scale - 1, y + py * scale - 1, 2, 2));
    },
  };
})();

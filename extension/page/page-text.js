// `innerText`, carried on through shadow roots, same-origin frames and what has yet to be laid out.
var pageText = (() => {
  /** Its content is not laid out until it is scrolled to. @param {Element} element */
  const isPutOff = (element) => getComputedStyle(element).contentVisibility === "auto";

  /** The elements whose own `innerText` would miss something. @param {Element} root */
  function compositesIn(root) {
    /** @type {Set<Element>} */
    const composites = new Set();
    /** @param {Element | null} element */
    const mark = (element) => {
      for (; element && !composites.has(element); element = dom.parentOf(element)) composites.add(element);
    };
    if (root.localName === "slot") mark(root);
    if (isPutOff(root) || !root.checkVisibility({ contentVisibilityAuto: true }))
      [root, ...root.querySelectorAll("*")].forEach(mark);
    for (const scope of dom.roots(root)) {
      if (scope !== root) mark(/** @type {ShadowRoot} */ (scope).host ?? dom.frameOf(scope));
      for (const element of scope.querySelectorAll("*")) {
        if (element.localName === "slot") mark(element);
        else if (!composites.has(element) && isPutOff(element))
          [element, ...element.querySelectorAll("*")].forEach(mark);
      }
    }
    return composites;
  }

  /** @param {Element} element @param {Set<Element>} composites @returns {string} */
  function drawn(element, composites) {
    if (element.localName === "br") return "\n";
    const { display, visibility, whiteSpace } = getComputedStyle(element);
    if (display !== "contents" && !element.checkVisibility()) return "";
    const edge = display === "table-cell" ? "\t" : display.startsWith("inline") || display === "contents" ? "" : "\n";
    const whole = composites.has(element) ? undefined : /** @type {HTMLElement} */ (element).innerText;
    if (whole !== undefined) return edge + whole + edge;
    if (dom.isFrame(element) && visibility !== "visible") return "";
    const showsText = visibility === "visible" && !element.matches("details:not([open])");
    const parts = dom.childrenOf(element).map((node) => {
      if (node.nodeType === Node.ELEMENT_NODE) return drawn(/** @type {Element} */ (node), composites);
      if (node.nodeType !== Node.TEXT_NODE || !showsText) return "";
      return whiteSpace.startsWith("pre") ? node.nodeValue : node.nodeValue?.replace(/\s+/g, " ");
    });
    return edge + parts.join("") + edge;
  }

  /** The drawn text, by default of the whole page. @param {Element | null} [root] */
  function of(root = document.body ?? document.documentElement) {
    if (!root) return "";
    const lines = drawn(root, compositesIn(root)).split("\n");
    return lines
      .map((line) => line.trimEnd())
      .join("\n")
      .replace(/\n{3,}/g, "\n\n")
      .trim();
  }

  return { of };
})();

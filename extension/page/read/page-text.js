// Like `innerText`, but includes shadow roots, same-origin frames, a canvas's fallback, and content that is not yet
// laid out.
var pageText = (() => {
  /** Whether `content-visibility: auto` may skip an element's content. @param {Element} element */
  const isSkipped = (element) => getComputedStyle(element).contentVisibility === "auto";

  /** @param {Element} list */
  const optionsOf = (list) => [.../** @type {HTMLSelectElement} */ (list).options].map(({ text }) => text).join("\n");

  /** Whether `innerText` leaves out a select's options, as Firefox does. @param {Element} list */
  const isLeftOut = (list) => !dom.oneLine(list.parentElement?.innerText).includes(dom.oneLine(optionsOf(list)));

  /** The elements whose own `innerText` would miss something. @param {Element} root */
  function compositesIn(root) {
    /** @type {Set<Element>} */
    const composites = new Set();
    /** @param {Element | null} element */
    const mark = (element) => {
      for (; element && !composites.has(element); element = dom.parentOf(element)) composites.add(element);
    };
    /** The first select answers this for all. @type {boolean | undefined} */
    let missesOptions;
    if (root.localName === "slot") mark(root);
    if (isSkipped(root) || root.localName === "canvas" || !root.checkVisibility({ contentVisibilityAuto: true }))
      [root, ...root.querySelectorAll("*")].forEach(mark);
    for (const scope of dom.roots(root)) {
      if (scope !== root) mark(/** @type {ShadowRoot} */ (scope).host ?? dom.frameOf(scope));
      for (const element of scope.querySelectorAll("*")) {
        if (element.localName === "slot") mark(element);
        else if (element.localName === "select") {
          const isShown = element.checkVisibility({ visibilityProperty: true }) && optionsOf(element).trim();
          if (isShown && (missesOptions ??= isLeftOut(element))) mark(element);
        } else if (
          !composites.has(element) &&
          (isSkipped(element) || (element.localName === "canvas" && element.firstElementChild))
        )
          [element, ...element.querySelectorAll("*")].forEach(mark);
      }
    }
    return composites;
  }

  /** @param {Element} element @param {Set<Element>} composites @returns {string} */
  function rendered(element, composites) {
    if (element.localName === "br") return "\n";
    const { display, visibility, whiteSpace } = getComputedStyle(element);
    if (display !== "contents" && !dom.isRendered(element)) return "";
    const edge = display === "table-cell" ? "\t" : display.startsWith("inline") || display === "contents" ? "" : "\n";
    const whole = composites.has(element) ? undefined : /** @type {HTMLElement} */ (element).innerText;
    if (whole !== undefined) return edge + whole + edge;
    if (dom.isFrame(element) && visibility !== "visible") return "";
    if (element.localName === "select") return visibility === "visible" ? `\n${optionsOf(element)}\n` : "";
    const file = ofFileIn(element);
    if (file !== null) return `\n${file}\n`;
    const showsText = visibility === "visible" && !element.matches("details:not([open])");
    const parts = dom.childrenOf(element).map((node) => {
      if (node.nodeType === Node.ELEMENT_NODE) return rendered(/** @type {Element} */ (node), composites);
      if (node.nodeType !== Node.TEXT_NODE || !showsText) return "";
      return whiteSpace.startsWith("pre") ? node.nodeValue : node.nodeValue?.replace(/\s+/g, " ");
    });
    return edge + parts.join("") + edge;
  }

  /** A block's text, line by line as it is rendered. `innerText` would count a <br> at a block's end twice. @param {Element} block */
  function exact(block) {
    let text = "";
    const endLine = () => (text += text && !text.endsWith("\n") ? "\n" : "");
    /** @param {Node} node */
    function add(node) {
      if (node.nodeType === Node.TEXT_NODE) text += node.nodeValue;
      if (node.nodeType !== Node.ELEMENT_NODE) return;
      const element = /** @type {Element} */ (node);
      const { display } = getComputedStyle(element);
      if (display === "none") return;
      if (element.localName === "br") return void (text += "\n");
      const isLine = /^(block|flex|grid|list-item|table-row)$/.test(display);
      const isInRow = isLine && /flex|grid/.test(getComputedStyle(dom.parentOf(element) ?? element).display);
      const breaks = isLine && !(isInRow && element.localName === "span");
      if (breaks) endLine();
      dom.childrenOf(element).forEach(add);
      if (breaks) endLine();
    }
    add(block);
    return text.trimEnd();
  }

  /** The text of a file that the browser shows in a built-in viewer, such as JSON. Null for a web page. */
  function ofFile(shown = document) {
    const { contentType, documentElement: root } = shown;
    if (/html|svg|^(image|audio|video)\//.test(contentType)) return null;
    if (!contentType.endsWith("xml")) return shown.querySelector("body > pre")?.textContent ?? "";
    // Chromium and WebKit move the source into this element to show a tree. XML that XSLT turned into HTML is a page.
    const source = shown.getElementById("webkit-xml-viewer-source-xml");
    if (!source && (!root || root.matches("html, svg"))) return null;
    return [...(source ?? shown).childNodes].map((node) => new XMLSerializer().serializeToString(node)).join("\n");
  }

  /** Like `ofFile`, for a same-origin frame. Null for any other element. @param {Element} element */
  function ofFileIn(element) {
    const inner = dom.documentOf(element);
    return inner && ofFile(inner);
  }

  /** The rendered text of an element, by default of the whole page. @param {Element | null} [root] @returns {string} */
  function of(root) {
    if (root === undefined) return ofFile() ?? of(document.body ?? document.documentElement);
    if (!root) return "";
    const lines = rendered(root, compositesIn(root)).split("\n");
    return lines
      .map((line) => line.trimEnd())
      .join("\n")
      .replace(/\n{3,}/g, "\n\n")
      .replace(/^\n+|^[\t ](?=\S)/g, "")
      .trimEnd();
  }

  return { of, exact, ofFile, ofFileIn };
})();

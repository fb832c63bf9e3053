// `innerText`, carried on through shadow roots, same-origin frames, a canvas's fallback and what has yet to be laid out.
var pageText = (() => {
  /** Its content is not laid out until it is scrolled to. @param {Element} element */
  const isPutOff = (element) => getComputedStyle(element).contentVisibility === "auto";

  /** @param {Element} list */
  const optionsOf = (list) => [.../** @type {HTMLSelectElement} */ (list).options].map(({ text }) => text).join("\n");

  /** Firefox leaves a drop-down's options out of the text around it. @param {Element} list */
  const isLeftOut = (list) => !dom.squeeze(list.parentElement?.innerText).includes(dom.squeeze(optionsOf(list)));

  /** The elements whose own `innerText` would miss something. @param {Element} root */
  function compositesIn(root) {
    /** @type {Set<Element>} */
    const composites = new Set();
    /** @param {Element | null} element */
    const mark = (element) => {
      for (; element && !composites.has(element); element = dom.parentOf(element)) composites.add(element);
    };
    /** One list tells for all. @type {boolean | undefined} */
    let missesOptions;
    if (root.localName === "slot") mark(root);
    if (isPutOff(root) || root.localName === "canvas" || !root.checkVisibility({ contentVisibilityAuto: true }))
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
          (isPutOff(element) || (element.localName === "canvas" && element.firstElementChild))
        )
          [element, ...element.querySelectorAll("*")].forEach(mark);
      }
    }
    return composites;
  }

  /** @param {Element} element @param {Set<Element>} composites @returns {string} */
  function drawn(element, composites) {
    if (element.localName === "br") return "\n";
    const { display, visibility, whiteSpace } = getComputedStyle(element);
    if (display !== "contents" && !dom.isDrawn(element)) return "";
    const edge = display === "table-cell" ? "\t" : display.startsWith("inline") || display === "contents" ? "" : "\n";
    const whole = composites.has(element) ? undefined : /** @type {HTMLElement} */ (element).innerText;
    if (whole !== undefined) return edge + whole + edge;
    if (dom.isFrame(element) && visibility !== "visible") return "";
    if (element.localName === "select") return visibility === "visible" ? `\n${optionsOf(element)}\n` : "";
    const file = ofFileIn(element);
    if (file !== null) return `\n${file}\n`;
    const showsText = visibility === "visible" && !element.matches("details:not([open])");
    const parts = dom.childrenOf(element).map((node) => {
      if (node.nodeType === Node.ELEMENT_NODE) return drawn(/** @type {Element} */ (node), composites);
      if (node.nodeType !== Node.TEXT_NODE || !showsText) return "";
      return whiteSpace.startsWith("pre") ? node.nodeValue : node.nodeValue?.replace(/\s+/g, " ");
    });
    return edge + parts.join("") + edge;
  }

  /** Each line as it is drawn. `innerText` would count a break that ends a block twice. @param {Element} block */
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

  /** The text of a file that the browser shows in a viewer of its own making, such as JSON. Null for a page. */
  function ofFile(shown = document) {
    const { contentType, documentElement: root } = shown;
    if (/html|svg|^(image|audio|video)\//.test(contentType)) return null;
    if (!contentType.endsWith("xml")) return shown.querySelector("body > pre")?.textContent ?? "";
    // Chromium and WebKit move the source aside to draw a tree. XML that XSLT has made a page of is a page.
    const source = shown.getElementById("webkit-xml-viewer-source-xml");
    if (!source && (!root || root.matches("html, svg"))) return null;
    return [...(source ?? shown).childNodes].map((node) => new XMLSerializer().serializeToString(node)).join("\n");
  }

  /** The same for a frame of this origin. Null for any other element. @param {Element} element */
  function ofFileIn(element) {
    const inner = dom.documentOf(element);
    return inner && ofFile(inner);
  }

  /** The drawn text, by default of the whole page. @param {Element | null} [root] @returns {string} */
  function of(root) {
    if (root === undefined) return ofFile() ?? of(document.body ?? document.documentElement);
    if (!root) return "";
    const lines = drawn(root, compositesIn(root)).split("\n");
    return lines
      .map((line) => line.trimEnd())
      .join("\n")
      .replace(/\n{3,}/g, "\n\n")
      .replace(/^\n+|^[\t ](?=\S)/g, "")
      .trimEnd();
  }

  return { of, exact, ofFile, ofFileIn };
})();

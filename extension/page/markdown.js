// The drawn page as Markdown. The converter gets a copy of what is drawn, in a document that loads and runs nothing.
(() => {
  const { Turndown } = /** @type {any} */ (globalThis).tabwardenTurndown;
  const KEPT = new Set(
    "a blockquote br code em h1 h2 h3 h4 h5 h6 hr i b img li ol p pre strong table td th tr ul".split(" "),
  );
  const SKIPPED = new Set("head noscript input textarea select video audio canvas".split(" "));
  const inert = document.implementation.createHTMLDocument();

  /** @param {Element} element @param {string} attribute */
  function addressOf(element, attribute) {
    const url = element.hasAttribute(attribute) && URL.parse(element.getAttribute(attribute) ?? "", element.baseURI);
    return url && url.protocol !== "data:" && url.protocol !== "javascript:" ? url.href : "";
  }

  /** @param {Element} parent @param {Element} element */
  function copyInto(parent, element) {
    const tag = element.localName;
    const { display, visibility } = getComputedStyle(element);
    if (SKIPPED.has(tag) || (display !== "contents" && tag !== "br" && !element.checkVisibility())) return;
    const isInline = (display.startsWith("inline") && !dom.isFrame(element)) || display === "contents";
    const isRowGroup = display.startsWith("table-") && display.endsWith("-group");
    const copy = isRowGroup
      ? parent
      : parent.appendChild(inert.createElement(KEPT.has(tag) ? tag : isInline ? "span" : "div"));
    if (tag === "a" && addressOf(element, "href")) copy.setAttribute("href", addressOf(element, "href"));
    if (tag === "img") copy.setAttribute("src", addressOf(element, "src") || "data:");
    for (const name of ["alt", "start", "colspan"])
      if (element.hasAttribute(name)) copy.setAttribute(name, element.getAttribute(name) ?? "");
    if (tag === "code") copy.className = element.className;
    const showsText = visibility === "visible" && !element.matches("details:not([open])");
    for (const node of dom.childrenOf(element)) {
      if (node.nodeType === Node.ELEMENT_NODE) copyInto(copy, /** @type {Element} */ (node));
      else if (node.nodeType === Node.TEXT_NODE && showsText) copy.append(node.nodeValue ?? "");
    }
    if (display === "inline-block") parent.append(" ");
  }

  /** A table that holds tables lays the page out, and its cells are read as blocks. @param {Element | null} table */
  const holdsData = (table) => !!table && !table.querySelector("table");

  /** @param {Element} cell */
  const spanOf = (cell) => Math.min(/** @type {HTMLTableCellElement} */ (cell).colSpan, 50);

  /** @type {WeakMap<Element, boolean>} */
  const dataTables = new WeakMap();

  /** @param {Element} element @param {string} tags */
  function isTablePart(element, tags) {
    const table = element.matches(tags) && element.closest("table");
    if (table && !dataTables.has(table)) dataTables.set(table, holdsData(table));
    return !!table && dataTables.get(table);
  }

  /** @param {string} content @param {Element} cell */
  const cellText = (content, cell) => ` ${dom.squeeze(content).replaceAll("|", "\\|")} ${"|".repeat(spanOf(cell))}`;

  /** @param {string} content @param {Element} row */
  function rowText(content, row) {
    const isFirst = row.previousElementSibling?.localName !== "tr";
    const columns = [...row.children].reduce((sum, cell) => sum + spanOf(cell), 0);
    return `\n|${content}${isFirst ? `\n|${" --- |".repeat(columns)}` : ""}\n`;
  }

  const converter = new Turndown({
    headingStyle: "atx",
    codeBlockStyle: "fenced",
    bulletListMarker: "-",
  })
    .addRule("cell", { filter: (/** @type {Element} */ node) => isTablePart(node, "td, th"), replacement: cellText })
    .addRule("row", { filter: (/** @type {Element} */ node) => isTablePart(node, "tr"), replacement: rowText });

  warden.define("markdown", {
    page({ selector }) {
      const root = selector ? lookup.element({ selector }) : (document.body ?? document.documentElement);
      const copy = inert.createElement("div");
      if (root) copyInto(copy, root);
      // The converter fences only code that says it is code.
      for (const block of copy.querySelectorAll("pre")) {
        if (block.firstChild?.nodeName === "CODE") continue;
        const code = inert.createElement("code");
        code.append(block.textContent ?? "");
        block.replaceChildren(code);
      }
      return { title: document.title, url: location.href, text: converter.turndown(copy) };
    },
  });
})();

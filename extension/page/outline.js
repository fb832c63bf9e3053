// What is drawn, as a tree of roles and text without the wrappers. It reads styles and never layout.
var outline = (() => {
  /**
   * @typedef {object} Item an element, or with the role "text" a run of text
   * @property {string} role
   * @property {string} name
   * @property {Item[]} children
   * @property {Element} [element]
   * @property {Record<string, any>} [states]
   * @property {string} [likeness] set for what can be acted on
   *
   * @typedef {object} Place what an element inherits from those around it
   * @property {number} depth
   * @property {boolean} isDrawn
   * @property {boolean} isInControl
   * @property {boolean} keepsLines
   */

  const MAX_DEPTH = 600;
  const MAX_NAME = 200;
  const MAX_OPTIONS = 50;
  const UNDRAWN = new Set("script style noscript template head title desc defs symbol metadata datalist".split(" "));
  /** In a list that arrow keys move through, all rows but one have a negative `tabindex`. */
  const MARKED =
    "[onclick], [draggable=true], [tabindex]:not([tabindex^='-']), li[tabindex], li [tabindex]:is(span, div)";
  const OWN_LINE = new Set(["br", "label", "text"]);
  const CHILDLESS = new Set("input textarea img video audio progress meter".split(" "));
  const PROSE = new Set(
    "document paragraph strong emphasis code subscript superscript time mark insertion rowgroup caption".split(" "),
  );
  /** These say nothing more than a lone child does. */
  const WRAPPERS = new Set("generic listitem cell gridcell group".split(" "));
  const NAMED_BY_CONTENT = new Set([
    ...WRAPPERS,
    ..."heading columnheader rowheader term definition status alert".split(" "),
  ]);
  const WORDS = new Set(["text", "img", "heading", "generic"]);
  const CELLS = new Set("cell gridcell columnheader rowheader".split(" "));
  const SHOWN_WHEN_EMPTY = new Set([...CELLS, ..."iframe progressbar meter dialog alertdialog".split(" ")]);

  /** @param {string} name @returns {Item} */
  const textItem = (name) => ({ role: "text", name, children: [] });

  /** @param {string} text */
  const compact = (text) => text.replace(/[\s\ue000-\uf8ff]/g, "");

  /** @param {Item} item @returns {boolean} */
  const isOnlyWords = ({ role, likeness, children }) => !likeness && WORDS.has(role) && children.every(isOnlyWords);

  /** @param {Item[]} items @returns {string} */
  const wordsOf = (items) => items.map(({ name, children }) => name + wordsOf(children)).join("");

  /** Whether the name says all that the children do. @param {Item} item */
  function repeatsName({ name, children, states }) {
    if (states?.editable || !children.every(isOnlyWords)) return false;
    const words = wordsOf(children);
    return words === name || compact(words) === compact(name);
  }

  /** @param {Element} element @returns {Node[] | string} */
  function drawnChildren(element) {
    const tag = element.localName;
    if (CHILDLESS.has(tag)) return "";
    if (tag !== "details" || element.hasAttribute("open")) return dom.soleText(element) ?? dom.childrenOf(element);
    return [...element.querySelectorAll(":scope > summary:first-of-type")];
  }

  /** They have no refs: an option is chosen by its label, through its list. @param {HTMLSelectElement} select */
  function optionsOf(select) {
    const options = [...select.options].filter((option) => !option.hidden);
    /** @type {Item[]} */
    const items = options.slice(0, MAX_OPTIONS).map((option) => {
      const states = { selected: option.selected, disabled: option.matches(":disabled") };
      return { role: "option", name: dom.squeeze(option.label), states, children: [] };
    });
    const rest = options.slice(MAX_OPTIONS).map((option) => dom.squeeze(option.label));
    return rest.length ? [...items, { role: "options", name: rest.join(" | "), children: [] }] : items;
  }

  /** For an element without a control's role. @param {Element} element @param {CSSStyleDeclaration} style @param {Place} place */
  function takesInput(element, style, place) {
    const tag = element.localName;
    if (tag === "body" || tag === "html" || tag === "label" || dom.isFrame(element)) return false;
    if (tag === "canvas" || tag === "video" || tag === "audio") return true;
    // Menus give their dividers a `tabindex` too.
    if (tag === "li" && element.matches("[role=separator], [role=presentation]") && !element.textContent) return false;
    const isMarked = element.hasAttributes() && element.matches(MARKED);
    return isMarked || (!place.isInControl && style.cursor === "pointer");
  }

  /** Says each thing once. Returns what stands for the item, if anything. @param {Item} item @returns {Item | undefined} */
  function tidy(item) {
    const { role, children } = item;
    const [first] = children;
    if (item.name.length > MAX_NAME && first) item.name = dom.clip(item.name, 80);
    else if (item.name) {
      // A component often wraps its one control, under the same name.
      if (role === "generic" && children.length === 1 && first.likeness && first.name === item.name) return first;
      if (repeatsName(item)) item.children = [];
    } else if (!first) {
      if (!item.likeness && !SHOWN_WHEN_EMPTY.has(role)) return undefined;
    } else if (role === "row" && children.every((c) => CELLS.has(c.role) && !c.children.length && !c.likeness)) {
      item.name = children.map((cell) => cell.name.replaceAll("|", "\\|")).join(" | ");
      item.children = [];
    } else if (children.length === 1) {
      if (first.role === "text" && NAMED_BY_CONTENT.has(role)) [item.name, item.children] = [first.name, []];
      else if (first.likeness && WRAPPERS.has(role) && (!item.likeness || role === "generic")) return first;
    }
    return item;
  }

  class Walk {
    /** @type {Item[]} */ dialogs = [];
    /** The siblings so far. @type {Item[]} */ items = [];
    /** Inline text that has yet to become an item. */
    run = "";
    focused = dom.activeElement();

    endRun() {
      if (!this.run) return;
      const text = dom.squeeze(this.run);
      this.run = "";
      const last = this.items.at(-1);
      // A label after its box has been said as its name.
      if (text && !(last?.name === text && last.element?.localName === "input")) this.items.push(textItem(text));
    }

    /** @param {Element} element @param {Place} place */
    visitChildren(element, place) {
      const children = drawnChildren(element);
      if (typeof children === "string") return this.addText(children, place);
      for (const node of children) {
        if (node.nodeType === Node.ELEMENT_NODE) this.visit(/** @type {Element} */ (node), place);
        else if (node.nodeType === Node.TEXT_NODE) this.addText(node.nodeValue ?? "", place);
      }
    }

    /** @param {string} text @param {Place} place */
    addText(text, place) {
      if (!place.isDrawn) return;
      if (!place.keepsLines) return void (this.run += text);
      for (const [index, line] of text.split("\n").entries()) {
        if (index) this.endRun();
        this.run += line;
      }
    }

    /** @param {Element} element @param {Place} around */
    visit(element, around) {
      const tag = element.localName;
      if (UNDRAWN.has(tag)) return;
      if (around.depth > MAX_DEPTH)
        return void this.items.push({ role: "omitted", name: "nested too deeply: pass a selector", children: [] });
      const style = getComputedStyle(element);
      const { display } = style;
      // A hidden file field still takes an upload.
      const isHiddenUpload = display === "none" && tag === "input" && element.matches("[type=file]");
      if (display === "none" && !isHiddenUpload) return;
      const isDrawn = style.visibility === "visible";
      if (!isDrawn && dom.isFrame(element)) return;
      const isInline = (display === "inline" && !OWN_LINE.has(tag)) || display === "contents";
      let role = isDrawn ? aria.roleOf(element) : "";
      if (PROSE.has(role)) role = "";
      const isTarget = aria.isControl(role) || (isDrawn && takesInput(element, style, around));
      const place = {
        depth: around.depth + 1,
        isDrawn,
        isInControl:
          around.isInControl ||
          (isTarget && (role === "link" || role === "button" || style.cursor === "pointer")) ||
          tag === "label",
        keepsLines: around.keepsLines || tag === "pre",
      };
      if (!isInline && !isTarget && style.contentVisibility === "hidden") return;
      if (role || isTarget) return this.addItem(element, role, isTarget, place, isHiddenUpload);
      if (!isInline) this.endRun();
      this.visitChildren(element, place);
      if (!isInline) this.endRun();
    }

    /** @param {Element} element @param {string} role @param {boolean} isTarget @param {Place} place @param {boolean} hidden */
    addItem(element, role, isTarget, place, hidden) {
      this.endRun();
      const name = aria.nameOf(element, role);
      const states = aria.statesOf(element, role);
      if (hidden) states.hidden = true;
      if (element === this.focused && role !== "iframe") states.focused = true;
      if (isTarget && !aria.isControl(role))
        states[element.matches("[draggable=true]") ? "draggable" : "clickable"] = true;
      if (role === "iframe" && !dom.documentOf(element)) Object.assign(states, foreignFrame(element));

      const siblings = this.items;
      this.items = element.localName === "select" ? optionsOf(/** @type {any} */ (element)) : [];
      if (element.localName !== "select") this.visitChildren(element, place);
      this.endRun();
      const likeness = isTarget ? aria.likeness(element, role, name) : undefined;
      const item = tidy({ role: role || "generic", name, children: this.items, element, states, likeness });
      this.items = siblings;
      if (!item) return;
      const last = siblings.at(-1);
      if (last?.role === "text" && last.name === name && element.matches("input, select, textarea")) siblings.pop();
      (role === "dialog" || role === "alertdialog" ? this.dialogs : siblings).push(item);
    }
  }

  /** @param {Element} frame */
  function foreignFrame(frame) {
    const url = URL.parse(/** @type {HTMLIFrameElement} */ (frame).src);
    return { origin: url?.origin ?? "null", withheld: "to enter it, pass frame: see safari_list_frames" };
  }

  return {
    /** With open dialogs first. @param {Element} root @returns {Item[]} */
    of: (root) =>
      aria.pass(() => {
        const walk = new Walk();
        walk.visit(root, { depth: 0, isDrawn: true, isInControl: false, keepsLines: false });
        walk.endRun();
        // The one with the focus lies on top, and failing that, the latest.
        /** @param {Item} dialog */
        const hasFocus = ({ element }) => Number(!!element && dom.contains(element, walk.focused));
        return [...walk.dialogs.reverse().sort((a, b) => hasFocus(b) - hasFocus(a)), ...walk.items];
      }),
  };
})();

// Moves the caret and the selection, which synthetic mouse and key events don't do.
var caret = (() => {
  const FIELD = "textarea, input:is(:not([type]), [type=text], [type=search], [type=url], [type=tel], [type=password])";
  /** Fields that have a caret but no selection API. */
  const OPAQUE_FIELD = "input:is([type=email], [type=number])";
  const UNSELECTABLE = "button, select, input, a[href], img, canvas, video, [draggable=true]";

  /** Whether the current mouse press began a selection. */
  let isSelecting = false;

  /** @param {Spot} spot @returns {{node: Node, offset: number} | undefined} */
  function positionAt({ hit, x, y }) {
    const [owner, root, point] = [hit.ownerDocument, hit.getRootNode(), dom.localPoint(hit, x, y)];
    const shadowRoots = root === owner ? [] : [/** @type {ShadowRoot} */ (root)];
    const position = owner.caretPositionFromPoint?.(point.x, point.y, { shadowRoots });
    if (position) return { node: position.offsetNode, offset: position.offset };
    // Safari before 26.2 has only `caretRangeFromPoint`.
    const range = owner.caretRangeFromPoint?.(point.x, point.y);
    return range ? { node: range.startContainer, offset: range.startOffset } : undefined;
  }

  /** @param {string} text @param {number} offset @returns {[number, number]} */
  function wordAt(text, offset) {
    const word = new Intl.Segmenter(undefined, { granularity: "word" }).segment(text);
    const { index, segment } = word.containing(Math.min(offset, text.length - 1)) ?? { index: 0, segment: "" };
    return [index, index + segment.length];
  }

  /** @param {HTMLInputElement} field */
  function toEnd(field) {
    const { value } = field;
    // Without a selection API, assigning the value moves the caret to the end.
    if (field.selectionStart !== null) field.setSelectionRange(value.length, value.length);
    else if (value) for (const each of ["", value]) field.value = each;
  }

  /** @param {HTMLInputElement} field @returns {[number, number]} its selection's anchor and focus */
  function endsOf({ selectionStart, selectionEnd, selectionDirection }) {
    const [start, end] = [selectionStart ?? 0, selectionEnd ?? 0];
    return selectionDirection === "backward" ? [end, start] : [start, end];
  }

  /** @param {HTMLInputElement} field @param {number} anchor @param {number} focus */
  const select = (field, anchor, focus) =>
    field.setSelectionRange(Math.min(anchor, focus), Math.max(anchor, focus), focus < anchor ? "backward" : "forward");

  /** @param {HTMLInputElement} field @param {Spot} spot */
  function offsetIn(field, spot) {
    if (!field.ownerDocument.caretPositionFromPoint) return measuredOffset(field, spot);
    const position = positionAt(spot);
    return position?.node === field ? position.offset : field.value.length;
  }

  /**
   * Finds the offset at a point by measuring the field's text, since a range can't point into a field. For text that
   * wraps or is not left-aligned, it gives the end.
   * @param {HTMLInputElement} field @param {Spot} spot
   */
  function measuredOffset(field, { x, y }) {
    const [style, box, point] = [getComputedStyle(field), field.getBoundingClientRect(), dom.localPoint(field, x, y)];
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    if (!context || style.direction !== "ltr" || !/start|left/.test(style.textAlign)) return field.value.length;
    context.font = `${style.fontStyle} ${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
    /** @param {string} text */
    const widthOf = (text) => context.measureText(field.type === "password" ? "•".repeat(text.length) : text).width;
    const [indent, lines] = [parseFloat(style.paddingLeft), field.value.split("\n")];
    const left = point.x - box.left - field.clientLeft - indent + field.scrollLeft;
    const down = point.y - box.top - field.clientTop - parseFloat(style.paddingTop) + field.scrollTop;
    const { fontBoundingBoxAscent: above, fontBoundingBoxDescent: below } = context.measureText("");
    const isArea = field.localName === "textarea";
    const row = isArea ? Math.max(Math.floor(down / (parseFloat(style.lineHeight) || above + below)), 0) : 0;
    const isWrapped = isArea && lines.slice(0, row + 1).some((line) => widthOf(line) > field.clientWidth - 2 * indent);
    if (isWrapped || row >= lines.length) return field.value.length;
    let [offset, edge] = [lines.slice(0, row).reduce((sum, line) => sum + line.length + 1, 0), 0];
    for (const character of keys.characters(lines[row])) {
      const width = widthOf(character);
      if (left < edge + width / 2) break;
      [offset, edge] = [offset + character.length, edge + width];
    }
    return offset;
  }

  /** @param {HTMLInputElement} field @param {Spot} spot @param {PointerEventInit} init @param {() => void} focus */
  function pressInField(field, spot, { detail, shiftKey }, focus) {
    const [offset, before] = [offsetIn(field, spot), String(endsOf(field))];
    // WebKit selects all of a field that gets the focus before it has had a selection.
    if (focusing.current() !== field) select(field, ...endsOf(field));
    focus();
    // If the page selects the text on focus, that selection stays.
    const [anchor, end] = endsOf(field);
    if (focusing.current() !== field || (anchor !== end && String([anchor, end]) !== before)) return;
    if (detail === 2) select(field, ...wordAt(field.value, offset));
    else select(field, shiftKey ? anchor : offset, offset);
    isSelecting = true;
  }

  /** @param {Spot} spot @param {PointerEventInit} init */
  function pressInText(spot, { detail, shiftKey }) {
    const { hit } = spot;
    const { userSelect, webkitUserSelect } = getComputedStyle(hit);
    const isUnselectable = dom.closest(hit, UNSELECTABLE) || (userSelect ?? webkitUserSelect) === "none";
    if (isUnselectable && !(/** @type {HTMLElement} */ (hit).isContentEditable)) return;
    const [selection, position, active] = [hit.ownerDocument.getSelection(), positionAt(spot), focusing.current()];
    if (!selection || !position || (active && !dom.contains(active, hit) && !dom.contains(hit, active))) return;
    const { node, offset } = position;
    // The nearest caret position may be inside a nearby field, and selecting there would move the focus.
    const near = /** @type {HTMLElement} */ (node.nodeType === Node.ELEMENT_NODE ? node : node.parentElement);
    const isForeign = !near || near.matches("input, textarea") || (near.isContentEditable && !active);
    if (isForeign) return active ? undefined : selection.removeAllRanges();
    if (!node.dispatchEvent(new Event("selectstart", { bubbles: true, cancelable: true }))) return;
    isSelecting = true;
    if (shiftKey && selection.rangeCount) return selection.extend(node, offset);
    const [start, end] = detail === 2 && node.nodeValue ? wordAt(node.nodeValue, offset) : [offset, offset];
    selection.setBaseAndExtent(node, start, node, end);
  }

  return {
    toEnd,

    /** Updates the selection for a mouse press. @param {Spot} spot @param {PointerEventInit} init @param {() => void} focus moves the focus */
    press(spot, init, focus) {
      const field = /** @type {HTMLInputElement} */ (spot.hit);
      isSelecting = false;
      // A right click keeps the selection, for the context menu.
      if (init.button) return focus();
      if (field.matches(FIELD)) return pressInField(field, spot, init, focus);
      const wasFocused = focusing.current() === field;
      focus();
      if (!field.matches(OPAQUE_FIELD)) pressInText(spot, init);
      else if (init.detail === 2) field.select();
      else if (!wasFocused) toEnd(field);
    },

    /** Extends the selection for a drag. @param {Spot} from @param {Spot} to */
    extend(from, to) {
      if (!isSelecting) return;
      const field = /** @type {HTMLInputElement} */ (from.hit);
      if (field.matches(FIELD)) return select(field, endsOf(field)[0], offsetIn(field, to));
      const [selection, position] = [field.ownerDocument.getSelection(), positionAt(to)];
      if (selection?.rangeCount && position?.node.ownerDocument === field.ownerDocument) {
        selection.extend(position.node, position.offset);
      }
    },

    /** Moves a field's caret as a key does, by the units of `Selection.modify`. @param {HTMLInputElement} field @param {string} unit @param {boolean} isBack @param {boolean} isExtending */
    step(field, unit, isBack, isExtending) {
      const [anchor, from] = endsOf(field);
      const [head, tail] = [field.value.slice(0, from), field.value.slice(from)];
      const [column, rest] = [from - head.lastIndexOf("\n") - 1, tail.split("\n")[0].length];
      const adjacentLine = isBack ? head.split("\n").at(-2) : tail.split("\n")[1];
      /** @type {Record<string, () => number>} */
      const lengths = {
        character: () => keys.characters(isBack ? head.slice(-32) : tail.slice(0, 32)).at(isBack ? -1 : 0)?.length ?? 0,
        word: () => (isBack ? /\S*\s*$/.exec(head.slice(-1000)) : /^\s*\S*/.exec(tail))?.[0].length ?? 0,
        lineboundary: () => (isBack ? column : rest),
        documentboundary: () => (isBack ? head : tail).length,
        line() {
          if (adjacentLine === undefined) return lengths.documentboundary();
          return isBack ? Math.max(column, adjacentLine.length) + 1 : rest + 1 + Math.min(column, adjacentLine.length);
        },
      };
      const isCollapsing = unit === "character" && anchor !== from && !isExtending;
      const to = isCollapsing ? Math[isBack ? "min" : "max"](anchor, from) : from + lengths[unit]() * (isBack ? -1 : 1);
      select(field, isExtending ? anchor : to, to);
    },
  };
})();

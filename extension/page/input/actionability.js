// Whether a person could act on an element, and at which point.
var reach = (() => {
  /** @typedef {{element: Element, hit: Element, x: number, y: number}} Spot `hit` is the innermost element there */

  const CONTROL = "a[href], button, input, select, textarea, summary, label, [role=button], [role=link]";
  /** As fractions of a box: the middle first, then round it, for an element that is partly covered. */
  const AIMS = [0.5, 0.15, 0.85].flatMap((y) => [0.5, 0.1, 0.9].map((x) => [x, y]));

  /** @param {Element} element @returns {Element[]} */
  const labelsOf = (element) => Array.from(/** @type {HTMLInputElement} */ (element).labels ?? []);

  /** @param {Element} element */
  function requireEnabled(element) {
    const control = dom.closest(element, CONTROL);
    const field = /** @type {HTMLLabelElement | null} */ (control)?.control ?? control ?? element;
    if (field.matches(":disabled") || dom.closest(element, "[aria-disabled=true]")) {
      throw new Error(`Element is DISABLED: ${dom.describe(element)}. Complete what the page needs first.`);
    }
  }

  /** @param {Element} element */
  function boxesOf(element) {
    if (element.localName === "area") return imageMaps.boxesOf(element);
    let boxes = [...element.getClientRects()].filter(({ width, height }) => width && height);
    if (!boxes.length) {
      const range = element.ownerDocument.createRange();
      range.selectNodeContents(element);
      boxes = [...range.getClientRects()];
    }
    return boxes.slice(0, 8);
  }

  /** The parts of its boxes that are in the viewport. @param {Element} element @returns {Generator<{x: number, y: number}>} */
  function* points(element) {
    for (const box of boxesOf(element)) {
      const rect = dom.rectOf(element, box);
      const [left, top] = [Math.max(rect.left, 0), Math.max(rect.top, 0)];
      const [width, height] = [Math.min(rect.right, innerWidth) - left, Math.min(rect.bottom, innerHeight) - top];
      if (width > 0 && height > 0) for (const [x, y] of AIMS) yield { x: left + width * x, y: top + height * y };
    }
  }

  /** A placeholder or an icon that is drawn over a field is part of it. @param {Element} field @param {Element} hit */
  function decorates(field, hit) {
    const wrapper = dom.parentOf(field);
    if (!wrapper || wrapper.matches("body, form") || !dom.contains(wrapper, hit) || hit === wrapper) return false;
    const [own, other] = [field.getBoundingClientRect(), hit.getBoundingClientRect()];
    return other.height <= own.height * 1.5 + 8 && other.width <= own.width * 1.5 + 32;
  }

  /** @param {Element} element @param {Element} hit @param {boolean} isField */
  function isPartOf(element, hit, isField) {
    if (dom.contains(element, hit) || hit === dom.closest(element, CONTROL)) return true;
    return labelsOf(element).some((label) => dom.contains(label, hit)) || (isField && decorates(element, hit));
  }

  /** Scrolls only if it must. @param {Element} element @param {boolean} isField @returns {Spot} */
  function spotOn(element, isField) {
    let coverer;
    for (const block of /** @type {const} */ ([undefined, "center", "end", "start"])) {
      if (block) scrolling.reveal(imageMaps.imageOf(element) ?? element, block);
      for (const { x, y } of points(element)) {
        const hit = dom.elementFromPoint(x, y);
        if (hit && isPartOf(element, hit, isField)) return { element, hit, x, y };
        if (hit && (!coverer || block === "center")) coverer = dom.contains(hit, element) && coverer ? coverer : hit;
      }
    }
    const name = dom.describe(element);
    if (!coverer) throw new Error(`Element not visible: ${name} is outside the page, where no scrolling shows it.`);
    if (getComputedStyle(element).pointerEvents === "none") {
      throw new Error(`Element is DISABLED: ${name} takes no pointer events. Complete what the page needs first.`);
    }
    throw new Error(`Element is covered: ${name} is behind ${dom.describe(coverer)}. Close or scroll past that first.`);
  }

  /**
   * What a page draws in place of a field that it hides: a slider's thumb, a checkbox's box, a terminal's screen.
   * A field that is just put out of sight, as a trap for robots is, has none.
   * @param {Element} field @returns {Element[]}
   */
  function standInsOf(field) {
    if (!field.matches("input, textarea") || !field.checkVisibility({ visibilityProperty: true })) return [];
    const { clip, clipPath, opacity } = getComputedStyle(field);
    const { width, height, left, right, top, bottom } = field.getBoundingClientRect();
    if (clip === "auto" && clipPath === "none" && opacity !== "0" && width > 1 && height > 1) return [];
    let face = dom.parentOf(field);
    while (face && !(face.clientWidth > 1 && face.clientHeight > 1)) face = dom.parentOf(face);
    if (!face || face.matches("html, body, form")) return [];
    const box = face.getBoundingClientRect();
    const isInside = left <= box.right && right >= box.left && top <= box.bottom && bottom >= box.top;
    return isInside || field.matches("textarea, [type=range], [type=checkbox], [type=radio]") ? [face] : [];
  }

  /** Lazily, since the first nearly always does. @param {Element} element @param {boolean} isField @param {boolean} isDrawnByLabel */
  function* facesOf(element, isField, isDrawnByLabel) {
    if (dom.isVisible(element)) yield element;
    // A styled checkbox is hidden, or a dot, and its label is what a person clicks.
    if (isDrawnByLabel) yield* labelsOf(element).filter(dom.isVisible);
    if (isField || isDrawnByLabel || element.matches("input[type=range]")) yield* standInsOf(element);
  }

  /** Has the page's hooks and our listeners reach as far as an element. @param {Element} element */
  function cover(element) {
    destinations.cover(element);
    if (element.ownerDocument !== document) effects.tell("windows.cover", {}, element);
  }

  /**
   * Throws, naming the obstacle, unless a person could put the pointer on the element.
   * @param {Element} element @param {{isField?: boolean, mayBeDisabled?: boolean}} [options] @returns {Spot}
   */
  function check(element, { isField = false, mayBeDisabled = false } = {}) {
    if (!mayBeDisabled) requireEnabled(element);
    if (dom.closest(element, "[inert]")) {
      throw new Error(`Element is inert: ${dom.describe(element)}. Close the dialog or menu that is open first.`);
    }
    cover(element);
    const isDrawnByLabel = element.matches("input:is([type=checkbox], [type=radio], [type=file])");
    let obstacle;
    for (const face of facesOf(element, isField, isDrawnByLabel)) {
      try {
        return { ...hoverStyles.orAway(() => spotOn(face, isField || isDrawnByLabel)), element };
      } catch (error) {
        obstacle ??= error;
      }
    }
    throw obstacle ?? new Error(`Element not visible: ${dom.describe(element)}. Open or wait for what holds it first.`);
  }

  /** Finds what a tool's arguments name, for the pointer. @param {Parameters<typeof lookup.element>[0]} target @param {boolean} [mayBeDisabled] @returns {Spot} */
  function aim(target, mayBeDisabled = false) {
    const element = lookup.element(target);
    const { ref, selector, text, x = 0, y = 0 } = target;
    const spot = ref || selector || text ? check(element, { mayBeDisabled }) : { element, hit: element, x, y };
    if (!mayBeDisabled) requireEnabled(spot.hit);
    if (dom.isFrame(spot.hit)) {
      throw new Error(`${dom.describe(spot.hit)} is a frame of another origin. To act in it, pass \`frame\`.`);
    }
    cover(spot.hit);
    return spot;
  }

  // A frame can't see what lies over it, so the top document is asked.
  warden.define("reach", {
    /** The index, among the top's frames, of the one that holds this document. Those in shadow roots have none. */
    frameIndex() {
      let view = /** @type {Window} */ (window);
      while (view.parent !== view.parent.parent) view = view.parent;
      return Array.from({ length: view.parent.length }, (_, index) => view.parent[index]).indexOf(view);
    },

    checkFrame({ index }) {
      const frame = dom.frameAt(index);
      if (frame) check(frame);
    },
  });

  return { check, aim, requireEnabled, cover };
})();

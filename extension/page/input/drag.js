// Dragging, for pages that follow the pointer and for those that use HTML's drag and drop.
(() => {
  /** @typedef {ReturnType<typeof reach.aim>} Spot */

  /** Libraries start a drag only after some distance, and reorder as the pointer passes. */
  const STEPS = 8;
  const FRAME_MS = 16;
  const DRAGGABLE = "[draggable=true], :is(a[href], img):not([draggable=false])";

  /** @param {Spot} from @param {Spot} to @param {number} step @returns {Spot} */
  function between(from, to, step) {
    const [x, y] = [from.x + ((to.x - from.x) * step) / STEPS, from.y + ((to.y - from.y) * step) / STEPS];
    const hit = dom.elementFromPoint(x, y) ?? document.documentElement;
    return { element: hit, hit, x, y };
  }

  /**
   * A hand rests before it lets go. React renders a move some tasks later, and no event tells when,
   * so an earlier release would keep the value of the move before.
   * @param {Run} run
   */
  async function linger(run) {
    await run.sleep(FRAME_MS);
    await effects.settle(run);
  }

  /** @param {Element} source @param {Spot} from @param {() => Spot} aimAtTarget @param {Run} run */
  async function dragAndDrop(source, from, aimAtTarget, run) {
    const dataTransfer = new DataTransfer();
    /** @param {string} type @param {Element} element @param {Spot} spot */
    const isPrevented = (type, element, spot) =>
      !element.dispatchEvent(new DragEvent(type, { ...pointer.initAt(spot, { buttons: 1 }), dataTransfer }));
    if (source.matches("a[href]"))
      dataTransfer.setData("text/uri-list", /** @type {HTMLAnchorElement} */ (source).href);
    if (isPrevented("dragstart", source, from)) return false;
    pointer.send(from.hit, "pointercancel", pointer.initAt(from));
    pointer.end(from);
    let to = from;
    try {
      await effects.settle(run);
      to = aimAtTarget();
      isPrevented("drag", source, to);
      await run.after(isPrevented("dragenter", to.hit, to));
      const isWelcome = isPrevented("dragover", to.hit, to);
      await linger(run);
      isPrevented(isWelcome ? "drop" : "dragleave", to.hit, to);
      if (!isWelcome) throw new Error(`Nothing was dropped: ${dom.describe(to.element)} takes no drop of it.`);
    } finally {
      isPrevented("dragend", source, to);
    }
    return true;
  }

  /** @param {Spot} from @param {() => Spot} aimAtTarget @param {boolean} hasDefault @param {Run} run */
  async function follow(from, aimAtTarget, hasDefault, run) {
    let at = from;
    let heard;
    try {
      await effects.settle(run);
      const to = aimAtTarget();
      for (let step = 1; step <= STEPS; step++) {
        at = between(from, to, step);
        pointer.moveTo(at);
        if (hasDefault && from.hit.matches("input[type=range]")) sliders.follow(/** @type {any} */ (from.hit), at);
        else if (hasDefault && !capture.isHeld()) caret.extend(from, at);
        await effects.settle(run);
      }
      await linger(run);
    } finally {
      heard = pointer.release(at);
    }
    // A press and a release make a click on what holds both.
    let common = /** @type {Element | null} */ (heard);
    while (common && !dom.contains(common, from.hit)) common = dom.parentOf(common);
    if (common) pointer.activate(common, pointer.initAt(at, { detail: 1 }));
    pointer.rest(at);
  }

  /** @param {Spot} spot */
  const place = ({ x, y }) => `(${Math.round(x)}, ${Math.round(y)})`;

  effects.define("drag", {
    async drag({ source, target, modifiers }, run) {
      const element = lookup.element(target);
      const from = reach.aim(source);
      // A drop zone may appear only once the drag is on.
      let to = from;
      const aimAtTarget = () => (to = target.ref || target.selector ? reach.check(element) : reach.aim(target, true));
      await keys.holding(modifiers, async () => {
        pointer.moveTo(from);
        try {
          const hasDefault = await run.after(pointer.press(from));
          const draggable = hasDefault && dom.closest(from.hit, DRAGGABLE);
          const wasDropped = draggable && (await dragAndDrop(draggable, from, aimAtTarget, run));
          if (!wasDropped) await follow(from, aimAtTarget, hasDefault, run);
        } finally {
          pointer.end(to);
        }
      });
      await effects.settle(run);
      return `Dragged from ${place(from)} to ${place(to)}`;
    },
  });
})();

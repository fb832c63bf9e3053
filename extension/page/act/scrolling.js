// Scrolling. A hidden page sends `scroll` with its next frame, which never comes, so it is sent from here.
var scrolling = (() => {
  const DIRECTIONS = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] };
  const POLL_MS = 100;

  /** @param {Element | null} element */
  function* outwards(element) {
    for (; element; element = dom.parentOf(element)) yield element;
  }

  /** Runs `move`, and tells the page which of the boxes it moved. @param {Element[]} boxes @param {() => void} move */
  function announcing(boxes, move) {
    const before = boxes.map((box) => [box.scrollLeft, box.scrollTop]);
    move();
    boxes.forEach((box, index) => {
      if (!document.hidden || (box.scrollLeft === before[index][0] && box.scrollTop === before[index][1])) return;
      const bubbles = box === box.ownerDocument.scrollingElement;
      for (const type of ["scroll", "scrollend"]) {
        (bubbles ? box.ownerDocument : box).dispatchEvent(new Event(type, { bubbles }));
      }
    });
  }

  /** @param {Element} element @param {ScrollLogicalPosition} block */
  function reveal(element, block) {
    announcing([...outwards(element)], () => element.scrollIntoView({ block, inline: "nearest", behavior: "instant" }));
  }

  /** @param {Element} box @param {boolean} isVertical */
  function scrolls(box, isVertical) {
    const room = isVertical ? box.scrollHeight - box.clientHeight : box.scrollWidth - box.clientWidth;
    if (room < 1 || box === box.ownerDocument.scrollingElement) return room >= 1;
    const owner = box.ownerDocument;
    // The body's overflow is the viewport's, unless the root has one of its own.
    if (box === owner.body && getComputedStyle(owner.documentElement).overflow === "visible") return false;
    return /auto|scroll/.test(getComputedStyle(box)[isVertical ? "overflowY" : "overflowX"]);
  }

  /** The page if it scrolls; in an application that scrolls a pane instead, the largest pane. @param {boolean} isVertical */
  function mainBox(isVertical) {
    const page = document.scrollingElement ?? document.documentElement;
    if (scrolls(page, isVertical)) return page;
    const panes = dom.querySelectorAll("*").filter((box) => scrolls(box, isVertical) && dom.isVisible(box));
    return panes.sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight)[0] ?? page;
  }

  /** @param {Element | null} element @param {boolean} isVertical */
  const boxAround = (element, isVertical) =>
    [...outwards(element)].find((box) => scrolls(box, isVertical)) ?? mainBox(isVertical);

  /** Returns how far it went. @param {Element} box @param {number} left @param {number} top */
  function by(box, left, top) {
    const [x, y] = [box.scrollLeft, box.scrollTop];
    announcing([box], () => box.scrollBy({ left, top, behavior: "instant" }));
    return Math.round(Math.abs(box.scrollLeft - x) + Math.abs(box.scrollTop - y));
  }

  effects.define("scroll", {
    async by({ direction, amount, ...target }, run) {
      const [x, y] = DIRECTIONS[/** @type {keyof DIRECTIONS} */ (direction)];
      const box = boxAround(target.ref || target.selector ? lookup.element(target) : null, y !== 0);
      const moved = by(box, x * amount, y * amount);
      await effects.settle(run);
      return `Scrolled ${direction} ${moved}px${moved < Math.abs(amount) - 1 ? " (the end)" : ""}`;
    },

    async to({ x, y }, run) {
      const box = mainBox(y !== 0 || x === 0);
      by(box, x - box.scrollLeft, y - box.scrollTop);
      await effects.settle(run);
      return `Scrolled to (${Math.round(box.scrollLeft)}, ${Math.round(box.scrollTop)})`;
    },

    /** A long list draws only the rows in view, so what is absent is looked for further down. */
    async toElement({ block, timeout, ...target }, run) {
      const until = Date.now() + timeout;
      let element = lookup.find(target);
      const wasThere = !!element;
      const box = element ? null : mainBox(true);
      const start = box?.scrollTop ?? 0;
      while (box && !element && Date.now() < until) {
        if (by(box, 0, box.clientHeight * 0.8)) await effects.settle(run);
        else await run.sleep(POLL_MS);
        element = lookup.find(target);
      }
      if (box && !element) by(box, 0, start - box.scrollTop);
      element ??= lookup.element(target);
      if (!dom.isVisible(element))
        throw new Error(`Element not visible: ${dom.describe(element)}. Open what holds it.`);
      reveal(element, block);
      await effects.settle(run);
      return `${wasThere ? "Scrolled to" : "Found and scrolled to"}: ${element.tagName.toUpperCase()}`;
    },
  });

  return { reveal, boxAround, by };
})();

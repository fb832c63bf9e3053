// Scrolls. A hidden page fires `scroll` in its next animation frame, which never comes, so this file fires it.
var scrolling = (() => {
  const DIRECTIONS = { up: [0, -1], down: [0, 1], left: [-1, 0], right: [1, 0] };
  const POLL_MS = 100;
  const LEGACY_UNITS_A_PIXEL = -1.2;

  /** Runs `move`, and fires scroll events on the boxes that moved. @param {Element[]} boxes @param {() => void} move */
  function announcing(boxes, move, isAtOnce = document.hidden) {
    const before = boxes.map((box) => [box.scrollLeft, box.scrollTop]);
    move();
    boxes.forEach((box, index) => {
      if (!isAtOnce || (box.scrollLeft === before[index][0] && box.scrollTop === before[index][1])) return;
      const bubbles = box === box.ownerDocument.scrollingElement;
      for (const type of ["scroll", "scrollend"]) {
        (bubbles ? box.ownerDocument : box).dispatchEvent(new Event(type, { bubbles }));
      }
    });
  }

  /** @param {Element} element @param {ScrollLogicalPosition} block */
  function reveal(element, block) {
    announcing(dom.ancestry(element), () => element.scrollIntoView({ block, inline: "nearest", behavior: "instant" }));
  }

  /** Returns a function that scrolls the boxes around an element back to where they are now. @param {Element} element */
  function remember(element) {
    const places = dom.ancestry(element).map((box) => ({ box, left: box.scrollLeft, top: box.scrollTop }));
    return () => places.forEach(({ box, left, top }) => by(box, left - box.scrollLeft, top - box.scrollTop));
  }

  /**
   * Scrolls an element to several places, until `look` finds something. If it finds nothing, the page is put back, and
   * gets no event.
   * @template T @param {Element} element @param {(block: ScrollLogicalPosition) => T} look @returns {T | undefined}
   */
  function revealUntil(element, look) {
    const boxes = dom.ancestry(element);
    const places = boxes.map((box) => ({ left: box.scrollLeft, top: box.scrollTop }));
    let found;
    announcing(boxes, () => {
      for (const block of /** @type {const} */ (["center", "end", "start"])) {
        element.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
        if ((found = look(block))) return;
      }
      boxes.forEach((box, index) => box.scrollTo({ ...places[index], behavior: "instant" }));
    });
    return found;
  }

  /** @param {Element} box @param {boolean} isVertical */
  function scrolls(box, isVertical) {
    const room = isVertical ? box.scrollHeight - box.clientHeight : box.scrollWidth - box.clientWidth;
    if (room < 1 || box === box.ownerDocument.scrollingElement) return room >= 1;
    if (box.localName === "body" && dom.overflowsViewport(box)) return false;
    return /auto|scroll/.test(getComputedStyle(box)[isVertical ? "overflowY" : "overflowX"]);
  }

  /** The visible scroll containers, largest first. @param {boolean} isVertical */
  function panes(isVertical) {
    const all = dom.querySelectorAll("*").filter((box) => scrolls(box, isVertical) && dom.isVisible(box));
    return all.sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight);
  }

  /** The page if it scrolls, or else its largest scroll container. @param {boolean} isVertical */
  function mainBox(isVertical) {
    const page = document.scrollingElement ?? document.documentElement;
    return scrolls(page, isVertical) ? page : (panes(isVertical)[0] ?? page);
  }

  /** @param {Element | null} element @param {boolean} isVertical */
  const boxAround = (element, isVertical) =>
    dom.ancestry(element).find((box) => scrolls(box, isVertical)) ?? mainBox(isVertical);

  /** Scrolls a box, and returns how far it moved. @param {Element} box @param {number} left @param {number} top @param {boolean} [isAtOnce] */
  function by(box, left, top, isAtOnce) {
    const [x, y] = [box.scrollLeft, box.scrollTop];
    announcing([box], () => box.scrollBy({ left, top, behavior: "instant" }), isAtOnce);
    return distance(box, x, y);
  }

  /** @param {Element} box @param {number} x @param {number} y */
  const distance = (box, x, y) => Math.round(Math.abs(box.scrollLeft - x) + Math.abs(box.scrollTop - y));

  /** The middle of an element's visible part, without scrolling to it. @param {Element} element */
  function middleOf(element) {
    const isPage = element === document.scrollingElement;
    const { left, top, right, bottom } = isPage ? new DOMRect(0, 0, innerWidth, innerHeight) : dom.rectOf(element);
    const x = (Math.max(left, 0) + Math.min(right, innerWidth)) / 2;
    const y = (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2;
    const hit = dom.elementFromPoint(x, y);
    return { element, hit: hit && dom.contains(element, hit) ? hit : element, x, y };
  }

  /** Dispatches a wheel event. Returns whether the page allowed its default action. @param {ReturnType<typeof middleOf>} spot @param {number} deltaX @param {number} deltaY */
  function sendWheel(spot, deltaX, deltaY) {
    const legacy = { wheelDeltaX: deltaX * LEGACY_UNITS_A_PIXEL, wheelDeltaY: deltaY * LEGACY_UNITS_A_PIXEL };
    const init = { ...pointer.initAt(spot), view: spot.hit.ownerDocument.defaultView, deltaX, deltaY, ...legacy };
    return spot.hit.dispatchEvent(new WheelEvent("wheel", init));
  }

  /**
   * Scrolls through a container a screenful at a time: to its end, then back to its start. Yields false while it waits
   * at the end for more to load.
   * @param {Element} box @param {boolean} isVertical
   */
  function* sweep(box, isVertical) {
    const position = () => (isVertical ? box.scrollTop : box.scrollLeft);
    /** Fires `scroll` at once, which a visible tab would do only in its next animation frame. @param {number} pixels */
    const go = (pixels) => by(box, isVertical ? 0 : pixels, isVertical ? pixels : 0, true) > 0;
    const step = Math.max((isVertical ? box.clientHeight : box.clientWidth) * 0.8, 1);
    const start = position();
    // An endless list grows as it is scrolled, so the turn comes at the length that it has now.
    const length = isVertical ? box.scrollHeight : box.scrollWidth;
    while (position() < length && go(step)) yield true;
    // A reversed list, such as a chat, scrolls to negative positions.
    const end = position();
    go(start - end);
    while (go(-step)) yield true;
    go(end - position());
    for (;;) yield go(step);
  }

  /** Looks for an element by scrolling through every container, since a virtual list renders only its visible rows. @param {object} target @param {number} until @param {Run} run */
  async function search(target, until, run) {
    const sweeps = [true, false].flatMap((isVertical) =>
      panes(isVertical).map((box) => ({ box, x: box.scrollLeft, y: box.scrollTop, steps: sweep(box, isVertical) })),
    );
    /** @type {Element | null} */
    let element = null;
    let isUnfinished = sweeps.length > 0;
    while (!element && Date.now() < until) {
      isUnfinished = sweeps.map(({ steps }) => steps.next().value).includes(true);
      if (isUnfinished) await actions.settle(run);
      else await run.sleep(POLL_MS);
      element = lookup.find(target);
    }
    for (const { box, x, y } of sweeps) {
      if (!dom.contains(box, element)) by(box, x - box.scrollLeft, y - box.scrollTop, true);
    }
    if (element || !isUnfinished) return element;
    throw new Error(`Element not found so far: ${lookup.describe(target)}. To search on, pass a longer \`timeout\`.`);
  }

  actions.define("scroll", {
    async by({ direction, amount, modifiers, ...target }, run) {
      const [x, y] = DIRECTIONS[/** @type {keyof DIRECTIONS} */ (direction)].map((sign) => sign * amount);
      const isVertical = direction === "up" || direction === "down";
      const named = lookup.isNamed(target) ? lookup.element(target) : null;
      const box = boxAround(named, isVertical);
      const spot = middleOf(named ?? box);
      // A map that happens to lie in the middle must not keep the page from scrolling.
      if (!named && scrolls(box, isVertical))
        spot.hit = box === document.scrollingElement ? (document.body ?? box) : box;
      const [left, top] = [box.scrollLeft, box.scrollTop];
      const hasDefault = await keys.holding(modifiers, async () => {
        if (named) pointer.moveTo(spot);
        return sendWheel(spot, x, y);
      });
      if (hasDefault) by(box, x, y);
      await actions.settle(run);
      const moved = distance(box, left, top);
      if (!hasDefault)
        warden.note("The page took the wheel itself. To move the page regardless, use safari_scroll_to.");
      return `Scrolled ${direction} ${moved}px${hasDefault && moved < amount - 1 ? " (the end)" : ""}`;
    },

    async to({ x, y }, run) {
      const box = mainBox(y !== 0 || x === 0);
      by(box, x - box.scrollLeft, y - box.scrollTop);
      await actions.settle(run);
      return `Scrolled to (${Math.round(box.scrollLeft)}, ${Math.round(box.scrollTop)})`;
    },

    async toElement({ block, timeout, ...target }, run) {
      const wasThere = lookup.find(target);
      const element = wasThere ?? (await search(target, Date.now() + timeout, run)) ?? lookup.element(target);
      if (!dom.isVisible(element))
        throw new Error(`Element not visible: ${dom.describe(element)}. Open what holds it.`);
      reveal(element, block);
      await actions.settle(run);
      return `${wasThere ? "Scrolled to" : "Found and scrolled to"}: ${element.tagName.toUpperCase()}`;
    },
  });

  return { reveal, revealUntil, remember, boxAround, by };
})();

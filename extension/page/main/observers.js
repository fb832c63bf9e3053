// Resize and intersection observers report in frames, so in those of page/main/animation-frames.js they are measured here.
// Lists that draw only their visible rows, and whatever loads on scrolling, depend on them.
(() => {
  const { ask, attempt, wrap, steps } = /** @type {any} */ (window)[Symbol.for("tabwarden.frames")];
  if (steps.length) return;

  /**
   * @param {"ResizeObserver" | "IntersectionObserver"} name
   * @param {(target: Element, observer: any) => {state: string, entry: object}} measure it is reported if `state` is new
   */
  function standInFor(name, measure) {
    /** @type {WeakMap<object, Function>} */
    const callbacks = new WeakMap();
    /** The state that each observer last heard of. @type {WeakMap<Element, Map<object, string>>} */
    const heard = new WeakMap();
    /** @type {Set<WeakRef<Element>>} */
    const targets = new Set();
    const { prototype } = window[name];

    /** @type {ProxyHandler<any>} */
    const handler = {
      construct(original, args, subclass) {
        const observer = Reflect.construct(original, args, subclass);
        callbacks.set(observer, args[0]);
        return observer;
      },
    };
    Reflect.set(window, name, new Proxy(window[name], handler));

    /** @param {string} method @param {(observer: object, target: Element) => void} record */
    const after = (method, record) =>
      wrap(
        prototype,
        method,
        (/** @type {Function} */ original, /** @type {object} */ self, /** @type {any[]} */ args) => {
          original.apply(self, args);
          if (callbacks.has(self)) record(self, args[0]);
        },
      );
    after("observe", (observer, target) => {
      if (!heard.has(target)) targets.add(new WeakRef(target));
      const states = heard.get(target) ?? new Map();
      heard.set(target, states.set(observer, states.get(observer) ?? ""));
      ask();
    });
    after("unobserve", (observer, target) => heard.get(target)?.delete(observer));
    after("disconnect", (observer) => {
      for (const held of targets) heard.get(/** @type {Element} */ (held.deref()))?.delete(observer);
    });

    steps.push(() => {
      /** @type {Map<object, object[]>} */
      const news = new Map();
      for (const held of targets) {
        const target = /** @type {Element} */ (held.deref());
        const states = heard.get(target);
        if (!states?.size) {
          targets.delete(held);
          heard.delete(target);
          continue;
        }
        for (const [observer, last] of states) {
          const { state, entry } = measure(target, observer);
          if (state === last) continue;
          states.set(observer, state);
          if (!news.has(observer)) news.set(observer, []);
          news.get(observer)?.push({ target, ...entry });
        }
      }
      for (const [observer, entries] of news) attempt(() => callbacks.get(observer)?.call(observer, entries, observer));
      if (news.size) ask();
      return targets.size > 0;
    });
  }

  standInFor("ResizeObserver", (target) => {
    const style = getComputedStyle(target);
    /** @param {string[]} names */
    const sum = (...names) => names.reduce((total, name) => total + (parseFloat(style.getPropertyValue(name)) || 0), 0);
    const width = Math.max(target.clientWidth - sum("padding-left", "padding-right"), 0);
    const height = Math.max(target.clientHeight - sum("padding-top", "padding-bottom"), 0);
    const { offsetWidth = width, offsetHeight = height } = /** @type {HTMLElement} */ (target);
    const entry = {
      contentRect: new DOMRectReadOnly(sum("padding-left"), sum("padding-top"), width, height),
      contentBoxSize: [{ inlineSize: width, blockSize: height }],
      borderBoxSize: [{ inlineSize: offsetWidth, blockSize: offsetHeight }],
      devicePixelContentBoxSize: [{ inlineSize: width * devicePixelRatio, blockSize: height * devicePixelRatio }],
    };
    return { state: width || height ? `${width} ${height} ${offsetWidth} ${offsetHeight}` : "", entry };
  });

  /** @param {IntersectionObserver} observer */
  function boundsOf({ root, rootMargin }) {
    const box = root instanceof Element ? root.getBoundingClientRect() : new DOMRect(0, 0, innerWidth, innerHeight);
    const [top, right, bottom, left] = rootMargin
      .split(" ")
      .map(
        (margin, side) => parseFloat(margin) * (margin.endsWith("%") ? (side % 2 ? box.width : box.height) / 100 : 1),
      );
    return new DOMRectReadOnly(box.x - left, box.y - top, box.width + left + right, box.height + top + bottom);
  }

  /** The boxes between an element and a root that cut off what overflows them. @param {Element} target @param {Node | null} root */
  function* clipsAround(target, root) {
    for (let inner = target; getComputedStyle(inner).position !== "fixed";) {
      inner = inner.assignedSlot ?? inner.parentElement ?? /** @type {ShadowRoot} */ (inner.parentNode)?.host;
      if (!inner || inner === root || inner === document.body) return;
      if (getComputedStyle(inner).overflow !== "visible") yield inner.getBoundingClientRect();
    }
  }

  standInFor("IntersectionObserver", (target, /** @type {IntersectionObserver} */ observer) => {
    const [box, rootBounds] = [target.getBoundingClientRect(), boundsOf(observer)];
    const isNear = box.bottom >= rootBounds.top && box.top <= rootBounds.bottom;
    const boxes = [box, rootBounds, ...(isNear ? clipsAround(target, observer.root) : [])];
    const [x, y] = [Math.max(...boxes.map((b) => b.left)), Math.max(...boxes.map((b) => b.top))];
    const [width, height] = [Math.min(...boxes.map((b) => b.right)) - x, Math.min(...boxes.map((b) => b.bottom)) - y];
    const touches = width >= 0 && height >= 0 && target.getClientRects().length > 0;
    const area = box.width * box.height;
    const share = area ? (width * height) / area : 1;
    const intersectionRatio = touches ? Math.round(share * 1e6) / 1e6 : 0;
    const passed = touches ? observer.thresholds.filter((threshold) => intersectionRatio >= threshold).length : 0;
    const entry = {
      time: performance.now(),
      rootBounds,
      boundingClientRect: box,
      intersectionRect: touches ? new DOMRectReadOnly(x, y, width, height) : new DOMRectReadOnly(),
      intersectionRatio,
      isIntersecting: passed > 0,
    };
    return { state: String(passed), entry };
  });
})();

// Simulates ResizeObserver and IntersectionObserver in the animation frames that clock.js simulates for a hidden tab.
// Virtual lists and lazy loading depend on them.
(() => {
  /** @type {Channel & {clock: PageClock}} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  if (!channel?.isFirst("observers")) return;
  const { requestFrame, renderSteps } = channel.clock;

  /**
   * @param {"ResizeObserver" | "IntersectionObserver"} name
   * @param {(target: Element, observer: any) => {state: string, entry: object}} measure the entry is reported if `state` has changed
   */
  function simulate(name, measure) {
    /** @type {WeakMap<object, Function>} */
    const callbacks = new WeakMap();
    /** The state that was last reported to each observer. @type {WeakMap<Element, Map<object, string>>} */
    const reported = new WeakMap();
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
      channel.wrap(prototype, method, (original, self, args) => {
        original.apply(self, args);
        if (callbacks.has(self)) record(self, args[0]);
      });
    after("observe", (observer, target) => {
      if (!reported.has(target)) targets.add(new WeakRef(target));
      const states = reported.get(target) ?? new Map();
      reported.set(target, states.set(observer, states.get(observer) ?? ""));
      requestFrame();
    });
    after("unobserve", (observer, target) => reported.get(target)?.delete(observer));
    after("disconnect", (observer) => {
      for (const held of targets) reported.get(/** @type {Element} */ (held.deref()))?.delete(observer);
    });

    renderSteps.push(() => {
      /** @type {Map<object, object[]>} */
      const changes = new Map();
      for (const held of targets) {
        const target = /** @type {Element} */ (held.deref());
        const states = reported.get(target);
        if (!states?.size) {
          targets.delete(held);
          reported.delete(target);
          continue;
        }
        for (const [observer, last] of states) {
          const { state, entry } = measure(target, observer);
          if (state === last) continue;
          states.set(observer, state);
          if (!changes.has(observer)) changes.set(observer, []);
          changes.get(observer)?.push({ target, ...entry });
        }
      }
      for (const [observer, entries] of changes)
        channel.runCallback(() => callbacks.get(observer)?.call(observer, entries, observer));
      if (changes.size) requestFrame();
      return targets.size > 0;
    });
  }

  simulate("ResizeObserver", (target) => {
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

  /** Yields the boxes of the ancestors that clip an element, up to a root. @param {Element} target @param {Node | null} root */
  function* clipsAround(target, root) {
    for (let inner = target; getComputedStyle(inner).position !== "fixed";) {
      inner = inner.assignedSlot ?? inner.parentElement ?? /** @type {ShadowRoot} */ (inner.parentNode)?.host;
      if (!inner || inner === root || inner === document.body) return;
      if (getComputedStyle(inner).overflow !== "visible") yield inner.getBoundingClientRect();
    }
  }

  simulate("IntersectionObserver", (target, /** @type {IntersectionObserver} */ observer) => {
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

// Geometry of image maps. An <area> is a link without a box, and Firefox's `elementFromPoint` never returns one.
var imageMaps = (() => {
  /** How many points along each axis of an area's bounds are tried, to find one inside it. */
  const PROBES = 15;

  /** @param {Element} image @returns {HTMLAreaElement[]} */
  function areasOf(image) {
    const name = image.localName === "img" && image.getAttribute("usemap")?.split("#")[1];
    if (!name) return [];
    const maps = [.../** @type {Document} */ (image.getRootNode()).querySelectorAll("map")];
    return [...(maps.find((map) => map.name === name || map.id === name)?.querySelectorAll("area") ?? [])];
  }

  /** The first rendered image that uses an area. @param {Element} area */
  function imageOf(area) {
    if (area.localName !== "area") return undefined;
    const images = /** @type {Document} */ (area.getRootNode()).querySelectorAll("img[usemap]");
    return [...images].find((image) => image.checkVisibility() && areasOf(image).some((each) => each === area));
  }

  /** An area's coordinates and hit test, in the image's pixels. @param {HTMLAreaElement} area @param {HTMLElement} image */
  function shapeOf(area, image) {
    const numbers = (area.coords.match(/-?[\d.]+/g) ?? []).map(Number);
    const kind = area.shape.toLowerCase();
    if (kind.startsWith("circ")) {
      const [x, y, radius] = numbers;
      /** @param {number} px @param {number} py */
      const holds = (px, py) => Math.hypot(px - x, py - y) <= radius;
      return { xs: [x - radius, x + radius], ys: [y - radius, y + radius], holds };
    }
    const [left, top, right, bottom] = kind === "default" ? [0, 0, image.offsetWidth, image.offsetHeight] : numbers;
    const corners = kind.startsWith("poly") ? numbers : [left, top, right, top, right, bottom, left, bottom];
    const [xs, ys] = [0, 1].map((axis) => corners.filter((_, index) => index % 2 === axis));
    /** A ray from a point inside crosses an odd number of edges. @param {number} px @param {number} py */
    function holds(px, py) {
      const crossed = ys.filter((y, index) => {
        const last = (index || ys.length) - 1;
        return y > py !== ys[last] > py && px < xs[index] + ((xs[last] - xs[index]) * (py - y)) / (ys[last] - y);
      });
      return crossed.length % 2 === 1;
    }
    return { xs, ys, holds };
  }

  /** An image's offset and scale in its document's viewport. @param {HTMLElement} image */
  function placeOf(image) {
    const { x, y, width } = image.getBoundingClientRect();
    return { x, y, scale: width / image.offsetWidth || 1 };
  }

  return {
    areasOf,
    imageOf,

    /** The area at a point of the image's viewport, if any. @param {Element} element @param {{x: number, y: number}} point */
    areaAt(element, point) {
      const image = /** @type {HTMLElement} */ (element);
      return areasOf(image).find((area) => {
        const { x, y, scale } = placeOf(image);
        return shapeOf(area, image).holds((point.x - x) / scale, (point.y - y) / scale);
      });
    },

    /** Small boxes inside an area that no earlier area overlaps, the most central first. @param {Element} element */
    boxesOf(element) {
      const [area, image] = [/** @type {HTMLAreaElement} */ (element), /** @type {HTMLElement} */ (imageOf(element))];
      if (!image) return [];
      const areas = areasOf(image);
      const earlier = areas.slice(0, areas.indexOf(area)).map((other) => shapeOf(other, image));
      const { xs, ys, holds } = shapeOf(area, image);
      const fractions = Array.from({ length: PROBES }, (_, index) => (index + 0.5) / PROBES);
      /** @param {number[]} ends @param {number} fraction */
      const between = (ends, fraction) => Math.min(...ends) + (Math.max(...ends) - Math.min(...ends)) * fraction;
      const { x, y, scale } = placeOf(image);
      return fractions
        .flatMap((across) => fractions.map((down) => [across, down]))
        .sort(([a, b], [c, d]) => Math.hypot(a - 0.5, b - 0.5) - Math.hypot(c - 0.5, d - 0.5))
        .map(([across, down]) => [between(xs, across), between(ys, down)])
        .filter(([px, py]) => holds(px, py) && !earlier.some((other) => other.holds(px, py)))
        .map(([px, py]) => new DOMRect(x + px * scale - 1, y + py * scale - 1, 2, 2));
    },
  };
})();

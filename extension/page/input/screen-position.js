// What the page knows of its place on the screen.
warden.define("screen", {
  viewport() {
    const { mozInnerScreenX: x, mozInnerScreenY: y } = /** @type {any} */ (window);
    const corner = typeof x === "number" ? { x, y } : undefined;
    return { corner, width: innerWidth, height: innerHeight, density: devicePixelRatio };
  },
});

// Reports the viewport's size and its position on the screen.
warden.define("screen", {
  viewport() {
    const { mozInnerScreenX: x, mozInnerScreenY: y } = /** @type {any} */ (window);
    const corner = typeof x === "number" ? { x, y } : undefined;
    return { corner, width: innerWidth, height: innerHeight, density: devicePixelRatio };
  },
});

/** Waits until the page has painted its current state, and returns whether it did. @param {Run} run */
function painted(run) {
  // A window that is covered or minimised never paints.
  const [HIDDEN_MS, BUSY_MS] = [500, 2500];
  const frame = () => new Promise((resolve) => requestAnimationFrame(resolve));
  // The first animation frame does the layout, which is rasterized during the second. The third comes after that.
  const frames = frame().then(frame).then(frame);
  const givenUp = warden.sleep(HIDDEN_MS).then(() => (document.hidden ? undefined : warden.sleep(BUSY_MS)));
  return run.after(Promise.race([frames.then(() => true), givenUp.then(() => false)]));
}

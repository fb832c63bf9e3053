/** Waits until the page has drawn itself as it is now, and returns whether it did. @param {Run} run */
function painted(run) {
  // A window that is covered or minimised never paints.
  const PAINT_MS = 500;
  const frames = new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  return run.after(Promise.race([frames.then(() => true), warden.sleep(PAINT_MS).then(() => false)]));
}

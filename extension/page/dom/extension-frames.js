// Empties other extensions' frames, which keep Chromium's debugger from attaching. They reload when they are put back.
(() => {
  const LOAD_MS = 1000;
  /** @type {Set<Element>} */
  const emptied = new Set();

  /** @param {Element} frame */
  const isExtensionFrame = (frame) =>
    /^chrome-extension:/.test(frame.getAttribute("src") ?? "") && !frame.hasAttribute("srcdoc");

  function putBack() {
    for (const frame of emptied) frame.removeAttribute("srcdoc");
    emptied.clear();
  }
  for (const type of ["tabwarden:unheld", "pagehide"]) addEventListener(type, putBack);

  warden.define("extensionFrames", {
    async setAside(_args, run) {
      const frames = dom.querySelectorAll("iframe").filter(isExtensionFrame);
      const loads = frames.map((frame) => {
        emptied.add(frame);
        frame.setAttribute("srcdoc", ""); // `srcdoc` takes precedence over `src`.
        return new Promise((resolve) => frame.addEventListener("load", resolve, { once: true }));
      });
      await run.within(LOAD_MS, Promise.all(loads));
      return frames.length;
    },
    putBack,
  });
})();

// Empties other extensions' frames for background/neighbours.js. They stay where they are, and load again afterwards.
(() => {
  const LOAD_MS = 1000;
  /** @type {Set<Element>} */
  const emptied = new Set();

  /** @param {Element} frame */
  const isNeighbour = (frame) =>
    /^chrome-extension:/.test(frame.getAttribute("src") ?? "") && !frame.hasAttribute("srcdoc");

  function putBack() {
    for (const frame of emptied) frame.removeAttribute("srcdoc");
    emptied.clear();
  }
  for (const type of ["tabwarden:unheld", "pagehide"]) addEventListener(type, putBack);

  warden.define("neighbours", {
    async setAside(_args, run) {
      const frames = dom.querySelectorAll("iframe").filter(isNeighbour);
      const loads = frames.map((frame) => {
        emptied.add(frame);
        frame.setAttribute("srcdoc", ""); // It goes before `src`.
        return new Promise((resolve) => frame.addEventListener("load", resolve, { once: true }));
      });
      await run.after(Promise.race([Promise.all(loads), warden.sleep(LOAD_MS)]));
      return frames.length;
    },
    putBack,
  });
})();

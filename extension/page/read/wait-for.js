// Waits for an element or a text. Mutations wake it at once, also in a hidden tab.
(() => {
  /** The polling interval for changes that are not mutations: styles, new shadow roots, and frames that load. */
  const RECHECK_MS = 250;
  /** A slower check is followed by an equal pause, so that a large, busy page keeps half of its time. */
  const CHEAP_MS = 4;
  const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };

  /** Whether the page shows a text, as rendered or as written. Those differ under `text-transform`. @param {string} text */
  function isShown(text) {
    const wanted = dom.plainQuotes(dom.oneLine(text));
    const rendered = dom.plainQuotes(dom.oneLine(pageText.of()));
    if (rendered.includes(wanted)) return true;
    if (!rendered.toLowerCase().includes(wanted.toLowerCase())) return false;
    return [...dom.roots()].some((root) => {
      const { textContent } = /** @type {Document} */ (root).body ?? root;
      return dom.plainQuotes(dom.oneLine(textContent)).includes(wanted);
    });
  }

  /** @param {{selector?: string, text?: string, state: string}} wanted */
  function check({ selector, text, state }) {
    const element = selector ? lookup.find({ selector }) : null;
    const isVisible = (!!element && dom.isVisible(element)) || (!!text && isShown(text));
    if (state === "gone" ? isVisible : !isVisible && !(element && state === "present")) return null;
    return { bySelector: state === "gone" ? !!selector : !!element, isVisible };
  }

  warden.define("waiting", {
    /** Waits until the condition holds. Returns null on timeout. */
    async until({ ms, ...wanted }, run) {
      const end = Date.now() + ms;
      let wake = () => {};
      const observer = new MutationObserver(() => wake());
      /** @type {Promise<void> | undefined} */
      let tick;
      try {
        for (;;) {
          const start = Date.now();
          const found = check(wanted);
          if (!found || wanted.text) omissions.requirePage();
          if (found || start >= end) return found;
          for (const root of dom.roots()) observer.observe(root, EVERYTHING);
          const changed = new Promise((resolve) => (wake = () => resolve(true)));
          const cost = Date.now() - start;
          if (cost > CHEAP_MS) await run.sleep(cost);
          tick ??= run.sleep(Math.min(RECHECK_MS, end - start)).then(() => (tick = undefined));
          await run.after(Promise.race([changed, tick]));
          await run.nextTask();
        }
      } finally {
        observer.disconnect();
      }
    },
  });
})();

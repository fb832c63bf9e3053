// The file chooser that the page has asked for. None is shown: its input waits here for page/input/upload.js.
var choosers = (() => {
  /** @type {{input: HTMLInputElement, opener?: Element} | undefined} */
  let open;
  /** What the latest press or key went to. @type {Element | undefined} */
  let pressed;
  /** @type {(() => void) | undefined} */
  let wake;

  /** Returns whether the chooser is the agent's. @param {HTMLInputElement} input */
  function offer(input) {
    if (!effects.isAgentsDoing() || !input?.matches("input[type=file]:enabled")) return false;
    if (wake) wake();
    else if (open?.input !== input) warden.report({ kind: "file chooser" });
    open = { input, opener: pressed };
    return true;
  }

  addEventListener("tabwarden:chooser", (event) => {
    const input = /** @type {HTMLInputElement} */ (/** @type {FocusEvent} */ (event).relatedTarget);
    if (offer(input)) event.preventDefault();
  });

  /** The page's own listeners on the input come first. @param {Event} event */
  function onClick(event) {
    const input = /** @type {HTMLInputElement} */ (event.composedPath()[0]);
    if (input.type !== "file") return;
    /** @param {Event} heard */
    const last = (heard) => heard === event && !event.defaultPrevented && offer(input) && event.preventDefault();
    input.addEventListener("click", last, { once: true });
  }
  addEventListener("click", onClick, true);

  function take() {
    const input = open?.input;
    open = undefined;
    return input;
  }

  return {
    take,

    /** The input of the open chooser, unless something other than `element` opened it. @param {Element | null} element */
    of(element) {
      const isOther = element && !(open?.opener && dom.contains(element, open.opener));
      return isOther ? undefined : open?.input;
    },

    /** A person dismisses a chooser before going on. @param {Element} element */
    beforePress(element) {
      take()?.dispatchEvent(new Event("cancel", { bubbles: true }));
      pressed = element;
      if (element.getRootNode() !== document) element.getRootNode().addEventListener("click", onClick, true);
    },

    /** The input of the chooser that `act` leads to, if one comes in time. @param {() => unknown} act @param {number} ms @param {Run} run */
    async awaited(act, ms, run) {
      const opened = new Promise((resolve) => (wake = () => resolve(undefined)));
      try {
        await run.after(act());
        if (!open) await run.after(Promise.race([opened, warden.sleep(ms)]));
        return open?.input;
      } finally {
        wake = undefined;
      }
    },
  };
})();

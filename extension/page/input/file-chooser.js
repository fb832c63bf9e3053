// Intercepts the file choosers that the page opens. None is shown: its input is kept here for upload.js.
var fileChooser = (() => {
  /** @type {{input: HTMLInputElement, opener?: Element} | undefined} */
  let open;
  /** The target of the latest mouse press or key. @type {Element | undefined} */
  let pressed;
  /** @type {(() => void) | undefined} */
  let wake;

  /** Takes over an input's chooser if the agent caused it, and returns whether it did. @param {HTMLInputElement} input */
  function offer(input) {
    if (!effects.isAgentActive() || !input?.matches("input[type=file]:enabled")) return false;
    if (wake) wake();
    else if (open?.input !== input) warden.report({ kind: "file chooser" });
    open = { input, opener: pressed };
    return true;
  }

  addEventListener("tabwarden:chooser", (event) => {
    const input = /** @type {HTMLInputElement} */ (/** @type {FocusEvent} */ (event).relatedTarget);
    if (offer(input)) event.preventDefault();
  });

  /** Intercepts a click on a file input, after the page's own listeners on it. @param {Event} event */
  function onClick(event) {
    const input = /** @type {HTMLInputElement} */ (event.composedPath()[0]);
    if (input.type !== "file") return;
    /** @param {Event} current */
    const last = (current) => current === event && !event.defaultPrevented && offer(input) && event.preventDefault();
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

    /** Cancels an open chooser before the next press or key, as a person would have to. @param {Element} element */
    beforePress(element) {
      take()?.dispatchEvent(new Event("cancel", { bubbles: true }));
      pressed = element;
      if (element.getRootNode() !== document) element.getRootNode().addEventListener("click", onClick, true);
    },

    /** Runs `act`, and returns the input of the chooser that opens within `ms`, if any. @param {() => unknown} act @param {number} ms @param {Run} run */
    async awaited(act, ms, run) {
      const opened = new Promise((resolve) => (wake = () => resolve(undefined)));
      try {
        await run.after(act());
        if (!open) await run.within(ms, opened);
        return open?.input;
      } finally {
        wake = undefined;
      }
    },
  };
})();

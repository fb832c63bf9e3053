// Forwards the page's pointer capture calls to input/pointer-capture.js, and reports its focus changes to
// input/focus.js. A synthetic pointer can't be captured, and a hidden tab fires no focus events.
(() => {
  /** @type {WindowsChannel} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];

  /** Asks the isolated world about pointer capture, and returns whether it said yes. @param {Element} element @param {string} question */
  const ask = (element, question) =>
    !element.dispatchEvent(new Event(`tabwarden:capture-${question}`, { cancelable: true, composed: true }));

  channel.inEachWindow((view, wrap) => {
    const { Element, HTMLElement, SVGElement, HTMLDialogElement, HTMLInputElement, HTMLTextAreaElement } = view;
    wrap(Element, "setPointerCapture", (original, element) => void (ask(element, "set") || original()));
    wrap(Element, "releasePointerCapture", (original, element) => void (ask(element, "release") || original()));
    wrap(Element, "hasPointerCapture", (original, element) => ask(element, "has") || original());

    /** @type {[any, string[]][]} */
    const movers = [
      [HTMLElement, ["focus", "blur", "showPopover", "hidePopover"]],
      [SVGElement, ["focus", "blur"]],
      [HTMLDialogElement, ["show", "showModal", "close"]],
      [HTMLInputElement, ["select"]],
      [HTMLTextAreaElement, ["select"]],
    ];
    for (const [kind, names] of movers) {
      for (const name of names) wrap(kind, name, (original) => void (original(), channel.emit("focus", {})));
    }
  });
})();

// What a page asks of a real mouse and of a focused window, which a synthetic pointer and a hidden tab can't give.
// page/input/pointer-capture.js and focusing.js answer. Where they don't, the browser's own function is all that runs.
(() => {
  /** @type {WindowsChannel} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];

  /** Returns whether the other world said yes. @param {Element} element @param {string} question */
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

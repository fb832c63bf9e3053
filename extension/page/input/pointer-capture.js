// Simulates pointer capture, which a browser grants only to a real pointer. main/pointer-and-focus.js forwards the
// page's calls here.
var pointerCapture = (() => {
  /** The pending capture target. It takes effect before the pointer's next event. @type {Element | undefined} */
  let wanted;
  /** @type {Element | undefined} */
  let holder;

  /** @type {Record<string, (element: Element) => unknown>} */
  const ANSWERS = {
    set: (element) => (wanted = element),
    has: (element) => element === wanted,
    release: (element) => element === wanted && !(wanted = undefined),
  };
  /** Aborted when the press ends. @type {AbortController | undefined} */
  let listening;

  /** @param {Element} pressed */
  function begin(pressed) {
    listening?.abort();
    listening = new AbortController();
    // A closed shadow root hides its elements from listeners outside it.
    const root = /** @type {ShadowRoot} */ (pressed.getRootNode());
    for (const [question, answer] of Object.entries(ANSWERS)) {
      for (const place of [pressed.ownerDocument, ...(root.mode === "closed" ? [root] : [])]) {
        /** @param {Event} event */
        const listener = (event) => answer(/** @type {Element} */ (event.composedPath()[0])) && event.preventDefault();
        place.addEventListener(`tabwarden:capture-${question}`, listener, { capture: true, signal: listening.signal });
      }
    }
  }

  /** Applies the pending capture and returns its holder. Call `announce` to fire `gotpointercapture` at a new one. @param {PointerEventInit} init */
  function update(init) {
    if (!wanted?.isConnected) wanted = undefined;
    if (holder === wanted) return { holder };
    /** @param {Element | undefined} element @param {string} type */
    const tell = (element, type) =>
      void (element?.isConnected && pointer.send(element, type, { ...init, cancelable: false }));
    tell(holder, "lostpointercapture");
    holder = wanted;
    return { holder, announce: () => tell(holder, "gotpointercapture") };
  }

  return {
    update,
    begin,
    give: ANSWERS.set,
    isHeld: () => !!holder,

    /** @param {PointerEventInit} init */
    end(init) {
      listening?.abort();
      wanted = undefined;
      update(init);
    },
  };
})();

// Keeping an event from the browser, though not from the page. WebKit acts on some synthetic events, and what is
// done for them here would then happen twice.
var defaults = (() => {
  /** Runs `last` after the page's listeners, until `signal`. @param {Event} event @param {() => void} last @param {AbortSignal} signal */
  function afterPage(event, last, signal) {
    const path = event.composedPath();
    /** @param {Event} heard */
    const listener = (heard) => {
      const isAtEnd = event.currentTarget === path.at(-1) && event.eventPhase === Event.BUBBLING_PHASE;
      if (heard === event && (event.cancelBubble || isAtEnd)) last();
    };
    for (const node of path) {
      for (const capture of [true, false]) node.addEventListener(event.type, listener, { capture, signal });
    }
  }

  /** Returns whether the page has left the default to follow. @param {Element} element @param {Event} event one that bubbles */
  function dispatchWithout(element, event) {
    const done = new AbortController();
    /** @type {boolean | undefined} */
    let hasDefault;
    const cancel = () => {
      hasDefault ??= !event.defaultPrevented;
      event.preventDefault();
    };
    const options = { capture: true, once: true, signal: done.signal };
    element.ownerDocument.defaultView?.addEventListener(
      event.type,
      () => afterPage(event, cancel, done.signal),
      options,
    );
    const isUncancelled = element.dispatchEvent(event);
    done.abort();
    return hasDefault ?? isUncancelled;
  }

  return { afterPage, dispatchWithout };
})();

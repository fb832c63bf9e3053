// Helpers for acting on an event after the page has handled it.

/**
 * Calls `callback` after the page's last listener for an event that is being dispatched, while its default action can
 * still be prevented. Returns a function that cancels the call.
 * @param {Event} event @param {() => void} callback
 */
function afterPageListeners(event, callback) {
  const path = event.composedPath();
  const last = path.at(event.bubbles ? -1 : 0);
  const done = new AbortController();
  for (const node of path) {
    for (const capture of [true, false]) {
      /** @param {Event} current */
      const listener = (current) => {
        // `stopImmediatePropagation` skips these listeners, so a later event removes them.
        if (current !== event) return event.eventPhase === Event.NONE && done.abort();
        if (!event.cancelBubble && (capture || node !== last)) return;
        done.abort();
        callback();
      };
      node.addEventListener(event.type, listener, { capture, signal: done.signal });
    }
  }
  return () => done.abort();
}

/**
 * Dispatches an event to the page, and prevents the browser's default action. WebKit acts on some synthetic events,
 * which would repeat what the caller simulates. Returns whether the page allowed the default action.
 * @param {Element} element @param {Event} event
 */
function dispatchWithoutDefault(element, event) {
  /** @type {boolean | undefined} */
  let hasDefault;
  let cancel = () => {};
  const listener = () =>
    (cancel = afterPageListeners(event, () => {
      hasDefault = !event.defaultPrevented;
      event.preventDefault();
    }));
  const view = element.ownerDocument.defaultView;
  view?.addEventListener(event.type, listener, { capture: true, once: true });
  const isUncancelled = element.dispatchEvent(event);
  view?.removeEventListener(event.type, listener, true);
  cancel();
  return hasDefault ?? isUncancelled;
}

// Replaces a port that the background has closed. A document in the back-forward cache can miss the disconnect. By now
// the tab may show another document, which has no gate.
/** @type {any} */ (globalThis).warden?.reconnect?.();

// For a document that still holds a port which the background has given up. It can miss that news while it lies
// in the back-forward cache. Another document may have come since, without a gate.
if (typeof warden === "object") warden.reconnect?.();

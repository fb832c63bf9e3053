"""Records each call, and the page after a failure. It plugs into the runtime as its `Tracer`."""

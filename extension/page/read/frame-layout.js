// Chromium doesn't lay a hidden page out until it is measured. Until then a frame of another site that was added
// to it has no size, and draws nothing.
warden.define("layout", {
  update() {
    for (const frame of dom.querySelectorAll(dom.FRAMES)) frame.getBoundingClientRect();
  },
});

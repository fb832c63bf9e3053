// Forces a layout. Chromium doesn't lay out a hidden page until it is measured, and until then a newly added cross-site
// frame has no size and renders nothing.
warden.define("layout", {
  update() {
    for (const frame of dom.querySelectorAll(dom.FRAMES)) frame.getBoundingClientRect();
  },
});

// History steps start in the document, so that they can't apply to a page that came after the gate's check.
warden.define("history", {
  reload() {
    location.reload();
  },

  go({ delta }) {
    history.go(delta);
  },
});

// History steps start in the document, so that they can't apply to a page that came after the gate's check.
warden.define("history", {
  reload() {
    location.reload();
  },

  go({ delta }) {
    history.go(delta);
  },

  /** The Navigation API lists the entries of this origin only. Without it, nobody can tell. */
  staysOnOrigin({ delta }) {
    const { navigation } = /** @type {any} */ (window);
    return !!(delta < 0 ? navigation?.canGoBack : navigation?.canGoForward);
  },
});

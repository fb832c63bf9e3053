// Tells the background of the files that this document saves, since the browser doesn't say which tab a download
// comes from. And of real input, after which they are a person's.
var saving = /** @type {boolean | undefined} */ (/** @type {any} */ (globalThis).saving);
saving ??= (() => {
  const MAX_LOCAL_URL_LENGTH = 1000;
  const navigation = /** @type {EventTarget | undefined} */ (/** @type {any} */ (window).navigation);
  /** The URLs of clicked links whose `navigate` event has yet to come. @type {string[]} */
  const clicked = [];

  /** @param {string} url @param {string} name */
  function tell(url, name) {
    const isLocal = /^(blob|data):/.test(url);
    if (!isLocal && !url.startsWith(`${window.origin}/`)) return; // The browser follows it as a plain link.
    const short = isLocal ? url.slice(0, MAX_LOCAL_URL_LENGTH) : url;
    warden.emit("download", { url: short, name });
    if (!isLocal || typeof fileCopy !== "function") return;
    fileCopy(url).then(
      (copy) => warden.emit("download copy", { url: short, copy }),
      (error) => warden.emit("download copy", { url: short, error: error.message }),
    );
  }

  /** The `navigate` event may come after the action's reply, and after the page has revoked the URL. @param {{href: string, download: string}} link */
  function onSave({ href, download }) {
    if (navigation) clicked.push(String(href));
    tell(String(href), String(download));
  }

  /** Waits for the page's last listener, which may fill in the link or prevent the default. @param {Event} event */
  function onClick(event) {
    const path = /** @type {HTMLAnchorElement[]} */ (event.composedPath());
    const link = path.find(({ localName }) => localName === "a" || localName === "area");
    if (!link) return;
    /** @param {Event} heard */
    const listener = (heard) => {
      if (heard === event && event.bubbles && !event.cancelBubble && event.currentTarget !== window) return;
      for (const node of path) node.removeEventListener("click", listener);
      if (heard === event && !event.defaultPrevented && link.hasAttribute("download")) onSave(link);
    };
    for (const node of path) node.addEventListener("click", listener);
  }

  addEventListener("click", onClick, true);
  addEventListener("tabwarden:save", (event) => onSave(JSON.parse(/** @type {CustomEvent<string>} */ (event).detail)));
  navigation?.addEventListener("navigate", (/** @type {any} */ { isTrusted, destination, downloadRequest }) => {
    if (!isTrusted || typeof downloadRequest !== "string") return;
    if (clicked.includes(destination.url)) clicked.splice(clicked.indexOf(destination.url), 1);
    else tell(destination.url, downloadRequest);
  });
  for (const type of ["pointerdown", "keydown"]) {
    addEventListener(type, ({ isTrusted }) => isTrusted && warden.emit("real input", {}), true);
  }
  warden.define("saving", { fetch: ({ url }, run) => run.after(fileCopy(url)) });
  return true;
})();

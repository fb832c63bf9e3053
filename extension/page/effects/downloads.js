// Reports the downloads that this document starts, since the browser doesn't say which tab a download comes from. It
// also reports trusted input, after which downloads are the person's own.
var isWatchingDownloads = /** @type {boolean | undefined} */ (/** @type {any} */ (globalThis).isWatchingDownloads);
isWatchingDownloads ??= (() => {
  const MAX_LOCAL_URL_LENGTH = 1000;
  const navigation = /** @type {EventTarget | undefined} */ (/** @type {any} */ (window).navigation);
  /** The URLs of clicked links whose `navigate` event has yet to come. @type {string[]} */
  const clicked = [];

  /** @param {string} url @param {string} name */
  function report(url, name) {
    const isLocal = /^(blob|data):/.test(url);
    if (!isLocal && !url.startsWith(`${window.origin}/`)) return; // The browser ignores `download` on a cross-origin link.
    const short = isLocal ? url.slice(0, MAX_LOCAL_URL_LENGTH) : url;
    warden.emit("download", { url: short, name });
    if (!isLocal || typeof fileCopy !== "function") return;
    fileCopy(url).then(
      (copy) => warden.emit("download copy", { url: short, copy }),
      (error) => warden.emit("download copy", { url: short, error: error.message }),
    );
  }

  /**
   * Reports a download at the click. Its `navigate` event may come after the reply, when the URL is already revoked.
   * @param {{href: string, download: string}} link
   */
  function onSave({ href, download }) {
    if (navigation) clicked.push(String(href));
    report(String(href), String(download));
  }

  /** Waits for the page's last listener, which may fill in the link or prevent the default. @param {Event} event */
  function onClick(event) {
    const path = /** @type {HTMLAnchorElement[]} */ (event.composedPath());
    const link = path.find(({ localName }) => localName === "a" || localName === "area");
    if (link) afterPageListeners(event, () => !event.defaultPrevented && link.hasAttribute("download") && onSave(link));
  }

  addEventListener("click", onClick, true);
  addEventListener("tabwarden:save", (event) => onSave(JSON.parse(/** @type {CustomEvent<string>} */ (event).detail)));
  navigation?.addEventListener("navigate", (/** @type {any} */ { isTrusted, destination, downloadRequest }) => {
    if (!isTrusted || typeof downloadRequest !== "string") return;
    if (clicked.includes(destination.url)) clicked.splice(clicked.indexOf(destination.url), 1);
    else report(destination.url, downloadRequest);
  });
  for (const type of ["pointerdown", "keydown"]) {
    addEventListener(type, ({ isTrusted }) => isTrusted && warden.emit("real input", {}), true);
  }
  return true;
})();

// Stands by the hooks in the page's own world, also in documents that have no gate and no port. It tells them whether
// a dialog is ours to answer, and passes their news on to background/news.js.
var relay = /** @type {ReturnType<typeof createRelay>} */ (/** @type {any} */ (globalThis).relay);
// An element with the id "relay" is a global too.
if (typeof relay?.isPersonHere !== "function") relay = createRelay();

function createRelay() {
  /** @type {typeof chrome} */
  const api = /** @type {any} */ (globalThis).browser?.runtime?.id ? /** @type {any} */ (globalThis).browser : chrome;
  const gate = () => (typeof warden === "object" && "isShared" in warden ? warden : undefined);
  let isLetGo = false;

  const isPersonHere = () => !document.hidden && document.hasFocus() && !!navigator.userActivation?.isActive;

  /** Between commands a page is ours only in an agent's own tab, and only while no person is at it. @param {Event} event */
  function claim(event) {
    const isRunning = typeof effects === "object" && effects.isRunning?.();
    if (isRunning || (!isLetGo && api.runtime?.id && !gate()?.isShared() && !isPersonHere())) event.preventDefault();
  }

  /** On the port it keeps its place ahead of the reply. @param {Event} event */
  function pass(event) {
    const news = JSON.parse(/** @type {CustomEvent<string>} */ (event).detail);
    if (gate()?.isConnected()) warden.emit("news", { news });
    else api.runtime.sendMessage({ news }).catch(() => {}); // Nobody answers it.
  }

  const letGo = () => (isLetGo = true);
  const takeUp = () => (isLetGo = false);
  function listen() {
    addEventListener("tabwarden:dialog", claim);
    addEventListener("tabwarden:news", pass);
    addEventListener("tabwarden:unheld", letGo);
    addEventListener("tabwarden:start", takeUp);
  }
  listen();
  // `document.open` drops all listeners.
  new MutationObserver(listen).observe(document, { childList: true });

  /** Only Chromium lets the extension's world open one without a gesture. */
  const mayOpenPopups = () => "minimum_chrome_version" in api.runtime.getManifest();

  return { isPersonHere, mayOpenPopups };
}
undefined; // WebKit can't pass the value of the last statement on.

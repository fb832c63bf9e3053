// Tells effects/downloads.js about a click on a detached download link, whose event reaches no window.
void (
  /** @type {const} */ (["click", "dispatchEvent"]).forEach((name) => {
    /** @this {HTMLAnchorElement} @param {Event} [event] */
    function value(event) {
      const isClick = name === "click" || (event instanceof MouseEvent && event.type === "click");
      if (isClick && !this.isConnected && this.hasAttribute("download")) {
        const detail = JSON.stringify({ href: this.href, download: this.download });
        dispatchEvent(new CustomEvent("tabwarden:save", { detail }));
      }
      return Reflect.apply(HTMLElement.prototype[name], this, [event]);
    }
    Object.defineProperty(HTMLAnchorElement.prototype, name, { value, configurable: true, writable: true });
  })
);

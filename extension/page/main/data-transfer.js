// Pastes and drops. This runs in the main world, since Firefox hides an isolated world's DataTransfer from the page.
(() => {
  /** @type {Channel} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];

  /** @param {{text?: string, files?: {name: string, type: string, base64: string}[]}} content */
  function transferOf({ text, files = [] }) {
    const transfer = new DataTransfer();
    if (text !== undefined) transfer.setData("text/plain", text);
    for (const file of files) {
      const bytes = Uint8Array.from(atob(file.base64), (character) => character.charCodeAt(0));
      transfer.items.add(new File([bytes], file.name, { type: file.type }));
    }
    return transfer;
  }

  /** Dispatches an event with its data, which some constructors drop. Returns whether the page cancelled it. @param {Element} element @param {Event} event @param {string} key @param {DataTransfer} value */
  const offer = (element, event, key, value) => !element.dispatchEvent(Object.defineProperty(event, key, { value }));

  /** Returns a function that tells whether the page has read the files since. @param {DataTransfer} transfer */
  function watchReading(transfer) {
    let wasRead = false;
    for (const key of /** @type {const} */ (["files", "items"])) {
      const value = transfer[key];
      Object.defineProperty(transfer, key, { get: () => ((wasRead = true), value) });
    }
    return () => wasRead;
  }

  const INIT = { bubbles: true, cancelable: true, composed: true };

  channel.define("transfer", {
    /** Returns whether the page took the paste. Pages often read a pasted file without preventing the default. */
    paste(content, element) {
      const transfer = transferOf(content);
      const wasRead = watchReading(transfer);
      const isTaken = offer(element, new ClipboardEvent("paste", INIT), "clipboardData", transfer);
      return isTaken || (!!content.files && wasRead());
    },

    /** Returns whether the page took the drop. A page-wide `dragover` handler counts only with `isAnywhere`. */
    drop({ clientX, clientY, isAnywhere, ...content }, element) {
      const transfer = transferOf(content);
      const { body } = element.ownerDocument;
      /** @param {string} type */
      const send = (type) =>
        offer(element, new DragEvent(type, { ...INIT, clientX, clientY }), "dataTransfer", transfer);
      let isPageWide = false;
      /** @param {Event} event */
      const below = (event) => (isPageWide = !event.defaultPrevented);
      const outermost = [...body.children].find((child) => child.contains(element));
      send("dragenter");
      outermost?.addEventListener("dragover", below);
      const isAccepted = send("dragover");
      outermost?.removeEventListener("dragover", below);
      if (!isAccepted || (isPageWide && !isAnywhere)) return (send("dragleave"), false);
      const wasRead = watchReading(transfer);
      return (send("drop") && !isPageWide) || wasRead();
    },
  });
})();

// Pasting and dropping. Firefox hides from the page what the extension's world puts in a DataTransfer.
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

  /** Returns whether the page took it. Not every browser's constructors keep the data. @param {Element} element @param {Event} event @param {string} key @param {DataTransfer} value */
  const offer = (element, event, key, value) => !element.dispatchEvent(Object.defineProperty(event, key, { value }));

  /** Gives a function that says whether the page has asked for the files since. @param {DataTransfer} transfer */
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
    /** Pages often read a pasted file without preventing the default. */
    paste(content, element) {
      const transfer = transferOf(content);
      const wasRead = watchReading(transfer);
      const isTaken = offer(element, new ClipboardEvent("paste", INIT), "clipboardData", transfer);
      return isTaken || (!!content.files && wasRead());
    },

    /** Many pages cancel every drag over them, lest a stray file replace the page. That counts only with `isAnywhere`. */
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
      const isWelcome = send("dragover");
      outermost?.removeEventListener("dragover", below);
      if (!isWelcome || (isPageWide && !isAnywhere)) return (send("dragleave"), false);
      const wasRead = watchReading(transfer);
      return (send("drop") && !isPageWide) || wasRead();
    },
  });
})();

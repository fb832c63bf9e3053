// Pasting and dropping. Firefox hides from the page what the extension's world puts in a DataTransfer.
(() => {
  /** @type {Channel} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];

  /** @param {{text?: string, file?: {name: string, type: string, base64: string}}} content */
  function transferOf({ text, file }) {
    const transfer = new DataTransfer();
    if (text !== undefined) transfer.setData("text/plain", text);
    if (file) {
      const bytes = Uint8Array.from(atob(file.base64), (character) => character.charCodeAt(0));
      transfer.items.add(new File([bytes], file.name, { type: file.type }));
    }
    return transfer;
  }

  /** Returns whether the page took it. Not every browser's constructors keep the data. @param {Element} element @param {Event} event @param {string} key @param {DataTransfer} value */
  const offer = (element, event, key, value) => !element.dispatchEvent(Object.defineProperty(event, key, { value }));

  const INIT = { bubbles: true, cancelable: true, composed: true };

  channel.define("transfer", {
    /** Pages often read a pasted file without preventing the default. */
    paste(content, element) {
      const transfer = transferOf(content);
      let wasRead = false;
      for (const key of content.file ? /** @type {const} */ (["files", "items"]) : []) {
        const value = transfer[key];
        Object.defineProperty(transfer, key, { get: () => ((wasRead = true), value) });
      }
      return offer(element, new ClipboardEvent("paste", INIT), "clipboardData", transfer) || wasRead;
    },

    drop({ clientX, clientY, ...content }, element) {
      const transfer = transferOf(content);
      /** @param {string} type */
      const send = (type) =>
        offer(element, new DragEvent(type, { ...INIT, clientX, clientY }), "dataTransfer", transfer);
      send("dragenter");
      if (send("dragover")) return (send("drop"), true);
      send("dragleave");
      return false;
    },
  });
})();

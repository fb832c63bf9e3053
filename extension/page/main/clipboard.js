// Intercepts the page's copying, which a browser allows only after real input. input/clipboard.js takes the text.
(() => {
  /** @type {WindowsChannel} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  /** The only text that the page may read back. @type {string | undefined} */
  let copied;

  /** Passes text to the isolated world, if any is given. Returns whether the agent caused the copy. @param {string} [text] */
  function offer(text) {
    const isTaken = !dispatchEvent(new CustomEvent("tabwarden:copy", { detail: text, cancelable: true }));
    if (isTaken) copied = text ?? copied;
    return isTaken;
  }

  /** @param {Document} owner @returns {any} */
  function focusedIn(owner) {
    let element = owner.activeElement ?? owner.documentElement;
    while (element.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
    return element;
  }

  /** The text that a `copy` or `cut` event copies, after the page has handled it. @param {ClipboardEvent} event @param {Document} owner */
  function textOf({ defaultPrevented, clipboardData }, owner) {
    if (defaultPrevented) return clipboardData?.getData("text/plain") || clipboardData?.getData("text/html");
    const { type, value, selectionStart, selectionEnd } = focusedIn(owner);
    if (type === "password") return "";
    const inField = typeof selectionStart === "number" && value.slice(selectionStart, selectionEnd);
    return inField || String(owner.getSelection());
  }

  /** Simulates a copy or a cut. Returns whether the selection must still be deleted. @param {string} type @param {Document} owner */
  function copy(type, owner) {
    const event = new ClipboardEvent(type, { bubbles: true, cancelable: true, composed: true });
    focusedIn(owner).dispatchEvent(Object.defineProperty(event, "clipboardData", { value: new DataTransfer() }));
    const text = textOf(event, owner);
    if (text) offer(text);
    return type === "cut" && !!text && !event.defaultPrevented;
  }

  /** @param {ClipboardItem[]} items */
  async function offerItems([item]) {
    const type = ["text/plain", "text/html"].find((each) => item.types.includes(each));
    if (type) offer(await (await item.getType(type)).text());
    else channel.emit("copied no text", { types: item.types.join(", ") });
  }

  channel.inEachWindow((view, wrap) => {
    const hasRealInput = () => view.navigator.userActivation.isActive;
    /** After real input, also writes to the system clipboard if the browser allows it. @param {() => Promise<void>} write */
    const alsoNatively = async (write) => void (hasRealInput() && (await write().catch(() => {})));

    wrap(view.Clipboard, "writeText", (write, _self, [text]) => (offer(String(text)) ? alsoNatively(write) : write()));
    wrap(view.Clipboard, "write", (write, _self, [items]) =>
      items?.[0] && offer() ? alsoNatively(write).then(() => offerItems(items)) : write(),
    );
    wrap(view.Clipboard, "readText", (read) => (copied !== undefined && offer() ? Promise.resolve(copied) : read()));
    wrap(view.Document, "execCommand", (run, owner, [given]) => {
      const command = String(given).toLowerCase();
      if (!["copy", "cut"].includes(command) || hasRealInput() || !offer()) return run();
      if (copy(command, owner)) owner.execCommand("delete");
      return true;
    });
    for (const type of /** @type {const} */ (["copy", "cut"])) {
      view.addEventListener(type, (event) => event.isTrusted && offer(textOf(event, view.document) || undefined));
    }
  });

  channel.define("clipboard", { copy: ({ type }, element) => copy(type, element?.ownerDocument ?? document) });
})();

// The ways to a file chooser that send no event to the window. Each is put to page/input/file-chooser.js as an input.
(() => {
  /** @type {WindowsChannel} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];

  /** Returns whether the agent is to choose. @param {HTMLInputElement} input */
  function offer(input) {
    // An event can't name what is in a shadow root, so a twin takes the files for it.
    const isHidden = input.getRootNode().nodeType === Node.DOCUMENT_FRAGMENT_NODE;
    const relatedTarget = isHidden ? twinOf(input) : input;
    return !dispatchEvent(new FocusEvent("tabwarden:chooser", { relatedTarget, cancelable: true }));
  }

  /** @param {HTMLInputElement} input */
  function twinOf(input) {
    const twin = /** @type {HTMLInputElement} */ (input.cloneNode());
    for (const type of ["input", "change", "cancel"]) {
      twin.removeAttribute(`on${type}`);
      twin.addEventListener(type, ({ composed }) => {
        if (type === "input") input.files = twin.files;
        input.dispatchEvent(new Event(type, { bubbles: true, composed }));
      });
    }
    return twin;
  }

  /** @param {() => unknown} click @param {HTMLInputElement} input */
  function watch(click, input) {
    if (input.type !== "file") return click();
    /** @param {Event} event */
    const last = (event) => !event.defaultPrevented && offer(input) && event.preventDefault();
    input.addEventListener("click", last);
    try {
      return click();
    } finally {
      input.removeEventListener("click", last);
    }
  }

  /** As much of a FileSystemFileHandle as reading takes. @param {File} file */
  function handleOf(file) {
    /** @param {{mode?: string}} [options] */
    const permission = async (options) => (options?.mode === "readwrite" ? "denied" : "granted");
    const refuse = () => Promise.reject(new DOMException("The file is read-only.", "NotAllowedError"));
    const reading = { kind: "file", name: file.name, getFile: async () => file };
    return { ...reading, queryPermission: permission, requestPermission: permission, createWritable: refuse };
  }

  channel.inEachWindow((view, wrap) => {
    wrap(view.HTMLInputElement, "click", (click, input) => {
      if (input.type !== "file" || input.isConnected || input.disabled) return watch(click, input);
      // Past hooks.js, which stops the `click()` of an element outside the page before its listeners hear it.
      input.dispatchEvent(new view.PointerEvent("click", { bubbles: true, cancelable: true, composed: true }));
    });
    wrap(view.HTMLInputElement, "dispatchEvent", watch);
    wrap(view.HTMLLabelElement, "click", (click, { control }) => (control ? watch(click, control) : click()));
    wrap(
      view.HTMLInputElement,
      "showPicker",
      (show, input) => void ((input.type === "file" && offer(input)) || show()),
    );
    wrap(view, "showOpenFilePicker", (show, _view, [options]) => {
      const input = Object.assign(view.document.createElement("input"), { type: "file", multiple: options?.multiple });
      if (!offer(input)) return show();
      return new Promise((resolve, reject) => {
        input.onchange = () => resolve([...(input.files ?? [])].map(handleOf));
        input.oncancel = () => reject(new DOMException("The user aborted a request.", "AbortError"));
      });
    });
  });
})();

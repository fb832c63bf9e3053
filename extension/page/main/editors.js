// Reads and writes the state of editors and frameworks, which only the main world can see.
(() => {
  /** @type {Channel} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];

  /** @typedef {{read: (isPasting?: boolean) => string, write?: (text: string) => unknown, isReadOnly?: boolean}} Editor */

  /** @param {any} node @returns {string} */
  function lexicalText({ type, text, children }) {
    if (!children) return text ?? (type === "linebreak" ? "\n" : "");
    const hasBlocks = ["root", "list", "table", "tablerow"].includes(type);
    return children.map(lexicalText).join(hasBlocks ? "\n" : "");
  }

  /** A bundled Monaco has no global, so this drives it as a person would: select all, then copy or paste. @param {HTMLElement} element @returns {Editor} */
  function monacoByKeys(element) {
    const input = element.querySelector(".native-edit-context") ?? element.querySelector("textarea") ?? element;
    const modifier = /Mac/.test(navigator.userAgent) ? "metaKey" : "ctrlKey";
    /** @param {string} key @param {number} keyCode @param {object} [extra] */
    const press = (key, keyCode, extra) =>
      input.dispatchEvent(new KeyboardEvent("keydown", { key, keyCode, bubbles: true, cancelable: true, ...extra }));
    /** @param {string} type @param {string} [text] */
    const onAll = (type, text) => {
      const clipboardData = new DataTransfer();
      if (text) clipboardData.setData("text/plain", text);
      if (press("a", 65, { [modifier]: true })) throw new Error("Monaco did not take the keys. Click it first.");
      const event = new ClipboardEvent(type, { bubbles: true, cancelable: true });
      input.dispatchEvent(Object.defineProperty(event, "clipboardData", { value: clipboardData }));
      // With nothing to select, Monaco copies the empty line.
      const isEmpty = clipboardData.getData("vscode-editor-data").includes('"isFromEmptySelection":true');
      return isEmpty ? "" : clipboardData.getData("text/plain");
    };
    return {
      read(isPasting) {
        const text = onAll("copy");
        // Restores the selection with Monaco's "Cursor Undo", or else collapses it. That would cancel a pending paste.
        if (!isPasting && press("u", 85, { [modifier]: true })) press("ArrowRight", 39);
        return text;
      },
      write: (text) => (text ? onAll("paste", text) : (onAll("copy"), press("Backspace", 8))),
    };
  }

  /** Adapters for each editor, by the name that `verify_state` gives as its mode. @type {Record<string, (element: any) => Editor | undefined>} */
  const KINDS = {
    monaco(element) {
      if (!element.matches(".monaco-editor")) return undefined;
      const { monaco } = element.ownerDocument.defaultView;
      const editor = monaco?.editor?.getEditors?.().find((/** @type {any} */ each) => each.getDomNode() === element);
      if (!editor) return monacoByKeys(element);
      return {
        read: () => editor.getValue(),
        write(text) {
          editor.executeEdits("input", [{ range: editor.getModel().getFullModelRange(), text }]);
          editor.setPosition(editor.getModel().getFullModelRange().getEndPosition());
        },
        isReadOnly: editor.getRawOptions().readOnly,
      };
    },

    codemirror6(element) {
      const content = element.matches(".cm-editor") && element.querySelector(".cm-content");
      const view = content && (content.cmTile?.root?.view ?? content.cmView?.view);
      if (!view) return undefined;
      return {
        read: () => view.state.doc.toString(),
        write: (insert) =>
          view.dispatch({
            changes: { from: 0, to: view.state.doc.length, insert },
            selection: { anchor: insert.length },
            userEvent: "input",
          }),
        isReadOnly: view.state.readOnly || !content.isContentEditable,
      };
    },

    codemirror5: ({ CodeMirror: editor }) => editor && byValue(editor, editor.isReadOnly(), "goDocEnd"),
    ace: ({ env }) => env?.editor && byValue(env.editor, env.editor.getReadOnly(), "gotoend"),

    prosemirror({ pmViewDesc }) {
      /** @param {any} leaf */
      const leafText = (leaf) => (/break/i.test(leaf.type.name) ? "\n" : "");
      return pmViewDesc && { read: () => pmViewDesc.node.textBetween(0, pmViewDesc.node.content.size, "\n", leafText) };
    },

    lexical: ({ __lexicalEditor: editor }) =>
      editor && { read: () => lexicalText(editor.getEditorState().toJSON().root) },
  };

  /** @param {any} editor @param {boolean} isReadOnly @param {string} toEnd its command for the caret @returns {Editor} */
  const byValue = (editor, isReadOnly, toEnd) => ({
    read: () => editor.getValue(),
    write(text) {
      editor.setValue(text);
      editor.execCommand(toEnd);
    },
    isReadOnly,
  });

  /** @param {Element | undefined} element */
  function identify(element) {
    for (const [mode, recognise] of Object.entries(element ? KINDS : {})) {
      const editor = recognise(element);
      if (editor) return { mode, ...editor };
    }
    return undefined;
  }

  /** What React keeps on an element under a key with a random end. @param {any} element @param {string} prefix */
  const ofReact = (element, prefix) => element?.[Object.keys(element).find((key) => key.startsWith(prefix)) ?? ""];

  channel.define("editors", {
    read({ isPasting }, element) {
      const editor = identify(element);
      return editor && { mode: editor.mode, text: editor.read(isPasting) };
    },

    replace({ text }, element) {
      const editor = identify(element);
      if (!editor?.write) throw new Error("The editor keeps its text out of reach. Try safari_type_text.");
      if (editor.isReadOnly) throw new Error("Element is not fillable: the editor is read-only.");
      editor.write(text);
    },

    /** What React last gave a controlled field. */
    frameworkValue(_args, element) {
      const value = ofReact(element, "__reactProps$")?.value;
      return typeof value === "string" ? value : undefined;
    },

    /** The `value` of the React component that drew an option. */
    optionValue(_args, element) {
      let fiber = ofReact(element, "__reactFiber$")?.return;
      for (; fiber && typeof fiber.type !== "string"; fiber = fiber.return) {
        const value = fiber.memoizedProps?.value;
        if (typeof value === "string" || typeof value === "number") return value;
      }
      return undefined;
    },
  });
})();

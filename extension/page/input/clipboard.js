// Gives the agent what a page copies during its commands. The system clipboard is not touched.
var clipboard = (() => {
  const MAX_LENGTH = 1_000_000;
  /** @type {string | undefined} */
  let copied;

  addEventListener("tabwarden:copy", (event) => {
    if (!effects.isAgentActive()) return;
    event.preventDefault();
    const text = /** @type {CustomEvent} */ (event).detail;
    if (typeof text !== "string") return;
    if (text.length > MAX_LENGTH)
      return warden.note(`The page copied over ${MAX_LENGTH} characters, which were not kept.`);
    copied = text;
    warden.report({ kind: "copy", text, origin });
  });

  mainWorld.on("copied no text", ({ types }) => {
    if (effects.isAgentActive()) warden.note(`The page copied ${dom.truncate(String(types), 50)}. Only text is kept.`);
  });

  return {
    /** Copies or cuts, as the keyboard shortcut does. @param {"copy" | "cut"} type @param {HTMLElement} element @param {Run} run */
    async copy(type, element, run) {
      if (dom.isSecret(element)) return warden.note("Nothing was copied: the field holds a password.");
      const mustDelete = await run.after(mainWorld.call("clipboard.copy", { type }, element));
      if (mustDelete && keyboard.takesText(element)) keyboard.edit(element, "deleteByCut");
    },

    /** Pastes, as the keyboard shortcut does. @param {HTMLElement} element @param {string | undefined} text the session's, if it has one @param {Run} run */
    async paste(element, text = copied, run) {
      if (text === undefined)
        return warden.note("Nothing was pasted: this session has copied nothing. Use safari_type_text.");
      const wasTaken = await run.after(mainWorld.tryCall("transfer.paste", { text }, element));
      if (!wasTaken && keyboard.takesText(element)) keyboard.edit(element, "insertFromPaste", text);
    },
  };
})();

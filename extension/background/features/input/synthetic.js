// What synthetic input needs from outside its document.
import { platform } from "../../../platform/current.js";
import { commandLasting } from "../../hub/commands.js";
import { devtools, listen } from "../../../platform/chromium/debugger.js";
import { pageMessages } from "../../documents/links.js";

/** @typedef {import("../../documents/links.js").DocumentLink} DocumentLink */

const TELL_MS = 5000;

/** Goes on with input that the document's own gate has let in. @param {DocumentLink} link @param {keyof PageCommands} name @param {object} args */
function tell(link, name, args) {
  const expected = { origin: link.origin, sandboxed: link.sandboxed };
  link.ask({ name, args, expected }, commandLasting(TELL_MS)).catch((error) => link.isOpen && console.warn(error));
}

/** @type {WeakMap<import("../../tabs/held-tabs.js").HeldTab, DocumentLink>} */
const focusHolders = new WeakMap();

// In a hidden tab, a document doesn't hear when one of another origin takes the focus from it.
pageMessages.set("took focus", (_message, link) => {
  const last = focusHolders.get(link.tab);
  focusHolders.set(link.tab, link);
  if (!last?.isOpen || last === link) return;
  tell(last, "focusing.lose", { isSameOrigin: last.origin === link.origin && !last.sandboxed && !link.sandboxed });
});

/**
 * Edits style sheets that the document may not read, and returns the URLs of those that it did. Their text stays here.
 * @param {DocumentLink} link @param {{urls: string[], pattern: string, replacement: string}} request
 */
async function editSheets(link, { urls, pattern, replacement }) {
  const { tab } = link;
  /** @type {{styleSheetId: string, sourceURL: string}[]} */
  const sheets = [];
  /** @param {string} method @param {any} params */
  function collect(method, params) {
    if (method === "CSS.styleSheetAdded" && urls.includes(params.header.sourceURL)) sheets.push(params.header);
  }
  const stopListening = listen(tab, collect);
  try {
    for (const domain of ["DOM", "CSS"]) await devtools(tab, `${domain}.enable`);
    // An id dies with its document, so these are the link's if that is still there.
    const expected = { origin: link.origin, sandboxed: link.sandboxed };
    const own = [...sheets];
    await link.ask({ name: "gate.check", args: {}, expected }, commandLasting(TELL_MS));
    for (const { styleSheetId } of own) {
      const { text } = await devtools(tab, "CSS.getStyleSheetText", { styleSheetId });
      const edited = text.replace(new RegExp(pattern, "g"), replacement);
      if (edited !== text) await devtools(tab, "CSS.setStyleSheetText", { styleSheetId, text: edited });
    }
    return own.map(({ sourceURL }) => sourceURL);
  } finally {
    stopListening();
    for (const domain of ["CSS", "DOM"]) await devtools(tab, `${domain}.disable`);
  }
}

pageMessages.set("closed sheets", async (request, link) => {
  // The page's reply names a sheet that was not edited.
  const urls = platform.hasDebugger ? await editSheets(link, request).catch((error) => console.warn(error)) : [];
  tell(link, "hoverStyles.adapted", { urls: urls ?? [] });
});

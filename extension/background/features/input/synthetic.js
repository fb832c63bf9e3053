// The parts of synthetic input that a document can't do by itself.
import { platform } from "../../../platform/current.js";
import { pageMessages } from "../../documents/links.js";
import { commandWithTimeout } from "../../hub/commands.js";

const FOLLOW_UP_MS = 5000;

/**
 * Sends a follow-up command for input that has already passed the document's gate.
 * @param {DocumentLink} link @param {keyof PageCommands} name @param {object} args
 */
function sendFollowUp(link, name, args) {
  link
    .ask({ name, args, expected: link.identity }, commandWithTimeout(FOLLOW_UP_MS))
    .catch((error) => link.isOpen && console.warn(error));
}

class Focus {
  /** The document that last took the focus. @type {DocumentLink | undefined} */
  link;
}

// In a hidden tab, a document gets no `blur` when a frame of another origin takes the focus.
pageMessages.set("took focus", (_message, link) => {
  const focus = link.tab.stateFor(Focus);
  const last = focus.link;
  focus.link = link;
  if (!last?.isOpen || last === link) return;
  sendFollowUp(last, "focusing.lose", {
    isSameOrigin: last.origin === link.origin && !last.sandboxed && !link.sandboxed,
  });
});

/**
 * Edits style sheets that the document may not read, and returns the URLs of those that it did. Their text stays here.
 * @param {Devtools} devtools @param {DocumentLink} link @param {{urls: string[], pattern: string, replacement: string}} request
 */
async function editSheets(devtools, link, { urls, pattern, replacement }) {
  const { tab } = link;
  /** @type {{styleSheetId: string, sourceURL: string}[]} */
  const sheets = [];
  const stopListening = devtools.events.on((tabId, method, params) => {
    if (tabId === tab.browserId && method === "CSS.styleSheetAdded" && urls.includes(params.header.sourceURL))
      sheets.push(params.header);
  });
  try {
    for (const domain of ["DOM", "CSS"]) await devtools.send(tab, `${domain}.enable`);
    // A style sheet's id ends with its document, so these ids are the link's if its document is still there.

    const own = [...sheets];
    await link.ask({ name: "gate.check", args: {}, expected: link.identity }, commandWithTimeout(FOLLOW_UP_MS));
    for (const { styleSheetId } of own) {
      const { text } = await devtools.send(tab, "CSS.getStyleSheetText", { styleSheetId });
      const edited = text.replace(new RegExp(pattern, "g"), replacement);
      if (edited !== text) await devtools.send(tab, "CSS.setStyleSheetText", { styleSheetId, text: edited });
    }
    return own.map(({ sourceURL }) => sourceURL);
  } finally {
    stopListening();
    for (const domain of ["CSS", "DOM"]) await devtools.send(tab, `${domain}.disable`);
  }
}

pageMessages.set("unreadable sheets", async (request, link) => {
  // The page's reply names any style sheet that was not edited.
  const urls = platform.devtools
    ? await editSheets(platform.devtools, link, request).catch((error) => console.warn(error))
    : [];
  sendFollowUp(link, "hoverStyles.adapted", { urls: urls ?? [] });
});

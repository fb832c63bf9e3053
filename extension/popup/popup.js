// Shows what the background reports, and passes on the user's wishes. What pages say is only ever set as text.
import { api } from "../platform/api.js";
import { renderWaiting, takeAnswers } from "./waiting.js";

/** @typedef {import("../background/features/toolbar/index.js").PopupState} PopupState */

const SHARING = { read: "shared read-only", full: "shared", adopted: "adopted" };

/** @param {string} selector @param {ParentNode} [within] */
const find = (selector, within = document) => /** @type {HTMLInputElement} */ (within.querySelector(selector));

/** @type {PopupState | undefined} */
let state;
/** The tab in front, once the browser has said. @type {chrome.tabs.Tab | undefined} */
let front;
let shownTabs = "";
let port = connect();

function connect() {
  const opened = api.runtime.connect({ name: "popup" });
  opened.onMessage.addListener(({ outcome, ...reported }) => {
    state = reported;
    if (outcome) showOutcome(outcome);
    render();
  });
  opened.onDisconnect.addListener(() => setTimeout(() => (port = connect()), 250));
  return opened;
}

/** @param {string} name @param {object} args */
const wish = (name, args) => port.postMessage({ wish: name, ...args });

/** @param {string} selector @param {string} [text] */
function say(selector, text = "") {
  Object.assign(find(selector), { textContent: text, hidden: !text });
}

/** @param {{receipt?: string, error?: string}} outcome */
function showOutcome({ receipt, error }) {
  say("#error", error);
  find("#handover").hidden = !receipt;
  find("#invitation").value = receipt ? `Use my tab with safari_switch_tab {"receipt":"${receipt}"}` : "";
  find("#copy").textContent = "Copy";
  if (receipt) find("#copy").focus();
}

/** @param {PopupState} state @returns {{text: string, tone?: string, advice?: string}} */
function standing({ link, isPaused }) {
  const update = `This extension is older than Tabwarden ${link.version}. Run “tabwarden setup” again, then reload it.`;
  if (link.phase === "unpaired") return { text: "Not paired", tone: "wary" };
  if (link.phase === "refused") return { text: "Not connected", tone: "wary", advice: `No link: ${link.reason}.` };
  const advice = link.outdated ? update : undefined;
  if (isPaused) return { text: "Paused: agents can’t read or act", tone: "wary", advice };
  if (link.phase === "connected") return { text: `Connected as “${link.name}”`, tone: "good", advice };
  return { text: "Waiting for an agent to start" };
}

/** @param {PopupState["tabs"][number]} tab */
function rowFor({ id, title, site = "Blank, or not accessible", shared }) {
  const row = document.importNode(/** @type {HTMLTemplateElement} */ (document.querySelector("#tab")).content, true);
  find(".title", row).textContent = title || "Untitled";
  find(".site", row).textContent = shared ? `${site} · ${SHARING[shared]}` : site;
  find(".receipt", row).hidden = !shared || shared === "adopted";
  const goTo = find(".go-to", row);
  Object.assign(goTo, { id: `goTo-${id}`, ariaLabel: `Go to: ${title || site}`, title: "Go to this tab" });
  goTo.onclick = () => wish("goTo", { tab: id });
  for (const [selector, name] of Object.entries({ ".receipt": "receipt", ".take-back": "takeBack" })) {
    const button = find(selector, row);
    button.id = `${name}-${id}`;
    button.ariaLabel = `${button.textContent}: ${title || site}`;
    button.onclick = () => wish(name, { tab: id });
  }
  return row;
}

/** @param {Element} row @param {PopupState["tabs"][number]["last"]} last */
function showLastAction(row, last) {
  find(".last", row).hidden = !last;
  if (!last) return;
  const tool = last.tool.replace("safari_", "").replaceAll("_", " ");
  const time = new Date(last.time).toLocaleTimeString(undefined, { timeStyle: "short" });
  find(".agent", row).textContent = last.agent || "An agent";
  find(".action", row).textContent = ` · ${tool}${last.verdict === "ok" ? "" : ` (${last.verdict})`} · ${time}`;
}

/** Rows stay while their agents work, or a button would vanish under the pointer. @param {PopupState["tabs"]} tabs */
function renderTabs(tabs) {
  find("#none").hidden = tabs.length > 0;
  const rows = JSON.stringify(tabs.map((tab) => ({ ...tab, last: undefined })));
  if (rows !== shownTabs) {
    shownTabs = rows;
    const focused = document.activeElement?.id;
    find("#tabs").replaceChildren(...tabs.map(rowFor));
    if (focused) document.getElementById(focused)?.focus();
  }
  tabs.forEach(({ last }, index) => showLastAction(find("#tabs").children[index], last));
}

function render() {
  if (!state) return;
  const { link, isPaused, tabs } = state;
  const { text, tone = "", advice } = standing(state);
  if (find("#status").textContent !== text) say("#status", text); // Each change is read out.
  find("#status").dataset.tone = tone;
  say("#advice", advice);
  find("#pause").checked = isPaused;
  renderWaiting(state);
  renderTabs(tabs);
  const site = /^https?:/.test(front?.url ?? "") ? new URL(front?.url ?? "").origin : "";
  find("#share-site").textContent = site;
  find("#share").hidden = !site || link.phase !== "connected" || tabs.some((tab) => tab.browserId === front?.id);
  if (link.phase === "unpaired") find("#pairing").toggleAttribute("open", true);
}

takeAnswers(wish);
find("#pause").onchange = () => wish("pause", { paused: find("#pause").checked });
for (const rights of ["read", "full"]) {
  find(`#share-${rights}`).onclick = () => wish("share", { browserId: front?.id, rights });
}
find("#pair").onsubmit = (event) => {
  event.preventDefault();
  wish("pair", { code: find("#code").value });
};
find("#copy").onclick = () => {
  find("#invitation").select();
  navigator.clipboard.writeText(find("#invitation").value).then(
    () => (find("#copy").textContent = "Copied"),
    () => say("#error", "The browser would not copy. The text is selected, so copy it by hand."),
  );
};

api.tabs.query({ active: true, currentWindow: true }).then(([tab]) => {
  front = tab;
  render();
});

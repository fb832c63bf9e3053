// The one thing that waits for the person: a question about a site or the clipboard, or else a handed-over tab.
// They never show together, so that an agent's words can't pass for part of a question.

/** @typedef {import("../background/features/toolbar/index.js").PopupState} PopupState */

/** A click or a key that was meant for what was there before must not answer. */
const ARMING_MS = 600;

/** @param {string} selector */
const find = (selector) => /** @type {HTMLInputElement} */ (document.querySelector(selector));

/** @type {string | undefined} */
let shown;
let isArmed = false;
let arming = 0;

/** @param {boolean} armed */
function arm(armed) {
  isArmed = armed;
  for (const button of document.querySelectorAll("[data-answer]")) button.ariaDisabled = String(!armed);
}

/** @param {HTMLElement} place @param {string} origin */
function showOrigin(place, origin) {
  const [scheme, host] = origin.split("://");
  const strong = Object.assign(document.createElement("strong"), { textContent: host });
  place.replaceChildren(`${scheme}://`, strong);
}

/** @param {PopupState["questions"][number]} question */
function showQuestion({ origin, cameFrom, session }) {
  const isSite = origin !== "clipboard";
  find("#question-heading").textContent = isSite
    ? "Let an agent use this site, with your logins?"
    : "Let an agent read your clipboard?";
  if (isSite) showOrigin(find("#question-site"), origin);
  else find("#question-site").textContent = "It could read whatever you copy.";
  for (const part of ["#question-from-label", "#question-from", "[data-answer=read-only]"]) find(part).hidden = !isSite;
  find("#question-foreign").hidden = !/(\/\/|\.)xn--/.test(origin);
  find("#question-from").textContent = cameFrom ?? "no other site";
  find("#question-session").textContent = session;
  find("#always").checked = false;
}

/** @param {PopupState} state */
export function renderWaiting({ questions, turns, tabs }) {
  const [question] = questions;
  const turn = question ? undefined : turns[0];
  find("#question").hidden = !question;
  find("#turn").hidden = !turn;
  // Pages choose their titles, and the room is needed.
  find("#usual").hidden = Boolean(question || turn);
  const more = questions.length + turns.length - 1;
  Object.assign(find("#more"), {
    hidden: more < 1,
    textContent: `${more} more ${more > 1 ? "wait" : "waits"} for you.`,
  });
  if (turn)
    find("#turn-site").textContent = tabs.find((tab) => tab.id === turn.tab)?.site ?? "Blank, or not accessible";
  if ((question ?? turn)?.id === shown) return;
  shown = (question ?? turn)?.id;
  if (question) showQuestion(question);
  if (turn) find("#turn-message").textContent = turn.message;
  if (turn) find("#turn-session").textContent = turn.session;
  arm(false);
  clearTimeout(arming);
  arming = setTimeout(() => arm(true), ARMING_MS);
  focusWaiting();
}

/** The section is read out, and no button is under a key that is still being typed. */
function focusWaiting() {
  if (shown) find(".waiting:not([hidden])").focus();
}

// Firefox loads a popup out of sight, and until it is shown nothing in it takes the focus.
for (const type of ["focus", "resize"])
  addEventListener(type, () => document.activeElement === document.body && focusWaiting());

/** @param {(name: string, args: object) => void} wish */
export function takeAnswers(wish) {
  for (const button of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-answer]"))) {
    const choice = button.dataset.answer;
    button.onclick = () => {
      const answer = button.closest("#question") ? { choice, always: find("#always").checked } : choice;
      if (isArmed) wish("answer", { id: shown, answer });
    };
  }
}

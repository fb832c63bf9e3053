// Answers `alert`, `confirm`, `prompt` and `print` in this window and the frames of its origin. Where
// page/effects/hook-relay.js says that the page is the user's to deal with, the browser's own function runs.

/**
 * @typedef {{id: string, accept: boolean, text?: string, times: number, isCarried?: boolean}} Answer
 *   `isCarried`: it was set in another document
 *
 * @typedef {object} Desk where one document's dialogs are dealt with
 * @property {Answer} [answer]
 * @property {() => boolean} isOurs
 * @property {(news: object) => void} report
 * @property {(view: Window) => void} cover
 */

(() => {
  const KEY = Symbol.for("tabwarden");
  /** @type {(Channel & {desk: Desk}) | undefined} */
  const channel = /** @type {any} */ (window)[KEY];
  if (!channel?.isFirst("dialogs")) return;
  const MAX_A_SECOND = 100;
  const MAX_LENGTH = 500;

  let known = new WeakSet();
  /** @type {(() => void)[]} */
  const undos = [];
  let recent = { since: 0, count: 0 };
  const frames = new MutationObserver(() => 0 in window && cover(window));

  /** @type {Desk} */
  const desk = (channel.desk = {
    isOurs: () => !dispatchEvent(new Event("tabwarden:dialog", { cancelable: true })),
    report: (news) => channel.sendNews({ topic: "dialog", ...news }),
    cover,
  });

  /** Those of a window and of the windows of its origin around it, the innermost first. @param {any} view @returns {Desk[]} */
  const desksAround = (view) => [view[KEY]?.desk ?? [], view.frameElement ? desksAround(view.parent) : []].flat();

  /** Uses up an answer and reports the dialog, unless it is the user's. @param {Window} view @param {string} type @param {string} message */
  function decide(view, type, message) {
    // A popup that we cover has no desk at first.
    const desks = [...desksAround(view), ...desksAround(window)];
    const ours = desks.find((each) => each.isOurs());
    if (!ours) return undefined;
    if (Date.now() - recent.since > 1000) recent = { since: Date.now(), count: 0 };
    if (++recent.count > MAX_A_SECOND) throw new Error("Tabwarden stopped a script that raised dialogs without end.");
    const answer = type === "print" ? undefined : desks.find((each) => each.answer?.times)?.answer;
    if (answer) answer.times--;
    const dialog = { type, message: message.slice(0, MAX_LENGTH), accepted: !!answer?.accept, wasArmed: !!answer };
    ours.report({ dialog, answer: answer && { id: answer.id, times: answer.times } });
    return { accepted: dialog.accepted, text: answer?.text };
  }

  /** @param {any} view @param {"alert" | "confirm" | "prompt" | "print"} type */
  function hook(view, type) {
    const original = view[type];
    if (!String(original).includes("[native code]")) return; // The page draws its own.
    const hooked = new Proxy(original, {
      apply(_original, _self, args) {
        const outcome = decide(view, type, String(args[0] ?? ""));
        if (!outcome) return original.apply(view, args);
        if (type === "prompt") return outcome.accepted ? (outcome.text ?? String(args[1] ?? "")) : null;
        return type === "confirm" ? outcome.accepted : undefined;
      },
    });
    Reflect.set(view, type, hooked);
    if (view === window) undos.push(() => view[type] === hooked && Reflect.set(view, type, original));
  }

  /** @param {any} view */
  function cover(view) {
    // Another origin's window has no prototype for us.
    if (!view || !Object.getPrototypeOf(view)) return;
    if (!known.has(view.HTMLElement))
      for (const type of /** @type {const} */ (["alert", "confirm", "prompt", "print"])) hook(view, type);
    known.add(view.HTMLElement);
    for (let index = 0; index in view; index++) cover(view[index]);
  }

  channel.on("tabwarden:leave-asked", (event) => {
    if (decide(window, "beforeunload", "Leave this page?")?.accepted === false) event.preventDefault();
  });
  // A page that comes back from the back-forward cache would not know what was used up meanwhile.
  channel.on("pagehide", () => (desk.answer = undefined));
  channel.on("tabwarden:unheld", () => {
    for (const undo of undos.splice(0)) undo();
    frames.disconnect();
    [known, desk.answer] = [new WeakSet(), undefined];
  });

  channel.define("dialogs", {
    /** A frame that holds its own text runs it before anything can be injected, so it is covered as it appears. */
    hook({ watchFrames }) {
      cover(window);
      if (watchFrames) frames.observe(document, { childList: true, subtree: true });
    },

    arm(/** @type {Answer} */ answer) {
      cover(window);
      const desks = desksAround(window);
      for (const each of desks) each.answer = each === desks.at(-1) ? answer : undefined;
    },

    /** The background's copy, which may be behind. It is taken over, so that what is handed on stays true. */
    carry(/** @type {Answer} */ given) {
      const own = desk.answer?.id === given.id ? desk.answer : undefined;
      const times = Math.min(given.times, own?.times ?? Infinity);
      desk.answer = Object.assign(given, { times, isCarried: own ? own.isCarried : true });
    },

    /** As an action starts. An answer from another document was meant for this one's loading. */
    begin() {
      cover(window);
      for (const { answer } of desksAround(window)) {
        if (!answer?.isCarried || !answer.times) continue;
        answer.times = 0;
        desk.report({ answer: { id: answer.id, times: 0 } });
      }
    },
  });
})();

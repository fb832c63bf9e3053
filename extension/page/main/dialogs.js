// Answers `alert`, `confirm`, `prompt` and `print` in this window and its same-origin frames. If effects/hook-relay.js
// says that the user controls the page, the native function runs.

/**
 * @typedef {{id: string, accept: boolean, text?: string, times: number, isCarried?: boolean}} Answer
 *   `isCarried`: it was set in another document
 *
 * @typedef {object} DialogState one document's armed answer, and its hooks
 * @property {Answer} [answer]
 * @property {() => boolean} isOurs
 * @property {(payload: object) => void} report
 * @property {(view: Window) => void} hookAll
 */

(() => {
  const KEY = Symbol.for("tabwarden");
  /** @type {(Channel & {dialogs: DialogState}) | undefined} */
  const channel = /** @type {any} */ (window)[KEY];
  if (!channel?.isFirst("dialog-hooks")) return;
  const MAX_A_SECOND = 100;
  const MAX_LENGTH = 500;

  let known = new WeakSet();
  /** @type {(() => void)[]} */
  const undos = [];
  let recent = { since: 0, count: 0 };
  const frames = new MutationObserver(() => 0 in window && hookAll(window));

  /** @type {DialogState} */
  const state = (channel.dialogs = {
    isOurs: () => !dispatchEvent(new Event("tabwarden:dialog", { cancelable: true })),
    report: (payload) => channel.sendMessage({ topic: "dialog", ...payload }),
    hookAll,
  });

  /** The dialog states of a window and its same-origin ancestors, innermost first. @param {any} view @returns {DialogState[]} */
  const statesAround = (view) => [view[KEY]?.dialogs ?? [], view.frameElement ? statesAround(view.parent) : []].flat();

  /** Consumes the armed answer and reports the dialog. Returns undefined if the user is to answer it. @param {Window} view @param {string} type @param {string} message */
  function decide(view, type, message) {
    // A newly hooked popup has no state of its own yet.
    const states = [...statesAround(view), ...statesAround(window)];
    const ours = states.find((each) => each.isOurs());
    if (!ours) return undefined;
    if (Date.now() - recent.since > 1000) recent = { since: Date.now(), count: 0 };
    if (++recent.count > MAX_A_SECOND) throw new Error("Tabwarden stopped a script that raised dialogs without end.");
    const answer = type === "print" ? undefined : states.find((each) => each.answer?.times)?.answer;
    if (answer) answer.times--;
    const dialog = { type, message: message.slice(0, MAX_LENGTH), accepted: !!answer?.accept, wasArmed: !!answer };
    ours.report({ dialog, answer: answer && { id: answer.id, times: answer.times } });
    return { accepted: dialog.accepted, text: answer?.text };
  }

  /** @param {any} view @param {"alert" | "confirm" | "prompt" | "print"} type */
  function hook(view, type) {
    const original = view[type];
    if (!String(original).includes("[native code]")) return; // The page has replaced the function.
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

  /** @param {Window} outer */
  function hookAll(outer) {
    for (const view of channel?.windowsIn(outer) ?? []) {
      if (known.has(view.HTMLElement)) continue;
      known.add(view.HTMLElement);
      for (const type of /** @type {const} */ (["alert", "confirm", "prompt", "print"])) hook(view, type);
    }
  }

  channel.on("tabwarden:beforeunload-dialog", (event) => {
    if (decide(window, "beforeunload", "Leave this page?")?.accepted === false) event.preventDefault();
  });
  // A page restored from the back-forward cache would not know which answers were used meanwhile.
  channel.on("pagehide", () => (state.answer = undefined));
  channel.on("tabwarden:unheld", () => {
    for (const undo of undos.splice(0)) undo();
    frames.disconnect();
    [known, state.answer] = [new WeakSet(), undefined];
  });

  channel.define("dialogs", {
    /** Hooks the dialogs. `watchFrames` hooks new frames as they appear, since inline ones run before any injection. */
    hook({ watchFrames }) {
      hookAll(window);
      if (watchFrames) frames.observe(document, { childList: true, subtree: true });
    },

    arm(/** @type {Answer} */ answer) {
      hookAll(window);
      const states = statesAround(window);
      for (const each of states) each.answer = each === states.at(-1) ? answer : undefined;
    },

    /**
     * Adopts the background's copy of the answer, which may be stale. It is updated in place, for the next document.
     */
    carry(/** @type {Answer} */ given) {
      // The copy of an earlier answer may come after this page has got a later one.
      if (statesAround(window).some(({ answer }) => answer && !answer.isCarried && answer.id !== given.id)) {
        return void (given.times = 0);
      }
      const own = state.answer?.id === given.id ? state.answer : undefined;
      const times = Math.min(given.times, own?.times ?? Infinity);
      state.answer = Object.assign(given, { times, isCarried: own ? own.isCarried : true });
    },

    /**
     * Runs as an action starts. It drops an answer from an earlier document, which was meant only for this one's
     * loading.
     */
    begin() {
      hookAll(window);
      for (const { answer } of statesAround(window)) {
        if (!answer?.isCarried || !answer.times) continue;
        answer.times = 0;
        state.report({ answer: { id: answer.id, times: 0 } });
      }
    },
  });
})();

// How trusted input gets here (background/trusted.js): this keeps the document in the tab while the input is on
// its way, and reports only what it saw arrive.
var delivery = (() => {
  /** How long after aiming the input may still be sent, and how long after that it may take to get here. */
  const LEASE_MS = 500;
  const MAX_LEASES = 4;
  /** The operating system doesn't say when its input has been handled, and a busy page is late to hear it. */
  const ARRIVAL_MS = 2000;
  const GIVE_BACK_MS = 3000;

  /**
   * @typedef {object} Plan
   * @property {Element} element where the input is to arrive
   * @property {object} input for the background
   * @property {string} proof the event that shows that it has arrived
   * @property {string} [last] the last event, if that is another
   * @property {number} [count] how often each of those comes
   * @property {(event: any) => boolean} [counts] for events of which only some do
   * @property {string} [result] the command's, if this is all of its input
   * @property {Record<string, (event: any) => void>} [vets] see the events of each type first
   *
   * @typedef {(aim: () => Plan | Promise<Plan>) => Promise<Plan & {wasSeen: boolean}>} Deliver
   *   calls `aim` again for each lease
   */

  /** @type {(answer: any) => void} */
  let answer = () => {};
  warden.define("trusted", { answer: (given) => answer(given) });

  /** @param {Run} run @param {object} message */
  async function request(run, message) {
    const answered = new Promise((resolve) => (answer = resolve));
    warden.emit("trusted input", message);
    const { result, error } = await run.after(answered);
    if (error) throw new Error(error);
    return result;
  }

  /** @param {Window} view @param {AbortSignal} signal @param {string} type @param {(event: Event) => void} listener */
  const listen = (view, signal, type, listener) =>
    view.addEventListener(type, (event) => event.isTrusted && listener(event), { capture: true, signal });

  /** The user is about to get back the focus, and a page that heard of it would close its menus. @param {Window} view */
  function hideLossOfFocus(view) {
    const hiding = new AbortController();
    warden.sleep(GIVE_BACK_MS).then(() => hiding.abort());
    for (const type of ["blur", "focusout"]) {
      listen(view, hiding.signal, type, (event) => {
        // An element stays the active one only when its whole window loses the focus.
        if (event.target === view || event.target === view.document.activeElement) event.stopImmediatePropagation();
      });
    }
  }

  /** @template T @param {Run} run @param {boolean | undefined} onDesktop @param {(deliver: Deliver) => Promise<T>} work */
  async function open(run, onDesktop, work) {
    const holding = new AbortController();
    let [isLeaving, holdUntil] = [false, 0];
    /** @type {Set<Window>} */
    const views = new Set([window]);
    // A page from the back-forward cache can't be shielded beforehand. But no navigation starts until this
    // listener returns, and nothing but a busy wait keeps it from returning.
    listen(window, holding.signal, "beforeunload", () => {
      isLeaving = true;
      while (Date.now() < holdUntil);
    });

    /** Whether it was seen, unless the lease ran out. @param {Plan} plan @param {string} password @param {AbortSignal} signal */
    async function lease({ element, input, proof, last = proof, count = 1, counts, result, vets }, password, signal) {
      const view = element.ownerDocument.defaultView ?? window;
      views.add(view);
      view.dispatchEvent(new Event(password));
      const missing = { [proof]: count, [last]: count };
      const arrived = Promise.withResolvers();
      for (const [type, vet] of Object.entries(vets ?? {})) listen(view, signal, type, vet);
      for (const type of Object.keys(missing)) {
        listen(view, signal, type, (event) => {
          if (counts && !counts(event)) return;
          if (--missing[type] === 0 && type === proof && result) run.setFallback(result);
          if (missing[last] <= 0) arrived.resolve((holdUntil = 0));
        });
      }
      const sendBy = Date.now() + LEASE_MS;
      holdUntil = sendBy + LEASE_MS;
      const wasSent = await request(run, { step: "send", input, sendBy });
      if (wasSent && onDesktop) await run.after(Promise.race([arrived.promise, warden.sleep(ARRIVAL_MS)]));
      holdUntil = 0;
      if (!wasSent) return undefined;
      await effects.settle(run);
      return missing[proof] <= 0;
    }

    try {
      const password = await request(run, { step: "shield" });
      return await work(async (aim) => {
        for (let leases = 0; leases < MAX_LEASES; leases++) {
          const plan = await run.after(aim());
          if (isLeaving) throw new Error("The page is leaving, so no input was sent. See where it goes first.");
          const listening = new AbortController();
          const wasSeen = await lease(plan, password, listening.signal).finally(() => listening.abort());
          if (wasSeen !== undefined) return { ...plan, wasSeen };
        }
        throw new Error("The browser is too busy, so no input was sent. Try again.");
      });
    } finally {
      holding.abort();
      if (onDesktop) views.forEach(hideLossOfFocus);
    }
  }

  /** Inside `open`: resolves once the whole tab has been drawn anew. @param {Run} run */
  const draw = (run) => request(run, { step: "draw" });

  return { open, draw };
})();

// Says where a tab is, and waits for it to get there.
import { api } from "../../platform/api.js";
import { platform } from "../../platform/current.js";
import { linkTo } from "./links.js";
import { doubtfulLoads } from "../loading/tracker.js";
import { CommandError, hasCode } from "../../lib/errors.js";
import { sleep, within } from "../../lib/time.js";

/** No event says that a page is hung, or that a navigation will never start. */
const ANSWER_MS = 1500;

/** Between a response and the start of its download. */
const DOWNLOAD_MS = 5000;

/** Left of a deadline for saying that the page is still loading. */
const REPORT_MS = 250;

/**
 * @typedef {import("../tabs/held-tabs.js").HeldTab} HeldTab
 * @typedef {import("../tabs/held-tabs.js").LoadEvent} LoadEvent
 */

/**
 * Asks the top document where it is. Gives `undefined` if it is too slow, and null if it can't be asked.
 * @param {HeldTab} tab @param {number} ms @param {boolean} whenParsed
 */
async function askDocument(tab, ms, whenParsed) {
  const command = { deadline: Date.now() + ms, signal: AbortSignal.timeout(ms + REPORT_MS) };
  const ask = async () => {
    for (;;) {
      const { documentId } = tab.stored;
      try {
        const link = await linkTo(tab, 0);
        const { result } = await link.ask(
          { name: "gate.whereabouts", args: { whenParsed, wanted: tab.wantedOrigin } },
          command,
        );
        // A document that has been replaced can still get its answer in.
        if (tab.documents.get(0) !== link) continue;
        tab.observe(result);
        return result;
      } catch (error) {
        if (command.signal.aborted) return undefined;
        if (!hasCode(error, "replaced", "unknown") && tab.stored.documentId === documentId) return null;
      }
    }
  };
  return within(ms, ask());
}

/** @param {HeldTab} tab */
export async function askBrowser(tab) {
  const seen = await within(
    ANSWER_MS,
    api.tabs.get(tab.browserId).catch(() => null),
  );
  if (seen === null && !tab.mayVanish) {
    tab.release("closed");
    throw new CommandError("closed", "The tab is closed.");
  }
  tab.observe(seen ?? {});
  return seen;
}

/** Brings the hub's view of the tab up to date. Only the document knows whether it is sandboxed. @param {HeldTab} tab */
export async function locate(tab) {
  if (!(await askDocument(tab, ANSWER_MS, false))) await askBrowser(tab);
}

/**
 * The tab's URL as of now. Safari gives none for a site that it withholds, but a document that we are in still does.
 * @param {HeldTab} tab @returns {Promise<string | undefined>}
 */
export async function askUrl(tab) {
  return (await askBrowser(tab))?.url || (await askDocument(tab, ANSWER_MS, false))?.url;
}

/** Gives the top document a moment to be parsed. @param {HeldTab} tab */
export const awaitParsed = (tab) => askDocument(tab, ANSWER_MS, true);

/** Collects a tab's load events from now on, so that none is missed while a navigation is set off. */
export class LoadWatch {
  /** @type {LoadEvent[]} */ #events = [];
  /** What the server has said. @type {Pick<Arrival, "status" | "challenge">} */ #answer = {};
  #isStopped = false;
  /** Firefox wakes a discarded tab with the events of a whole load, before the real one starts. */ #isWaking;
  /** @type {PromiseWithResolvers<void>} */ #news = Promise.withResolvers();
  /** @param {LoadEvent} event */
  #watcher = (event) => {
    if (event.type === "started") this.#isWaking = false;
    if (this.#isWaking && event.type !== "closed") return;
    if (event.type === "answered") this.#answer.status = event.status;
    if (event.type === "challenged") this.#answer = { challenge: event.challenge };
    this.#events.push(event);
    this.#news.resolve();
    this.#news = Promise.withResolvers();
  };

  /** @param {HeldTab} tab */
  constructor(tab) {
    this.tab = tab;
    this.#isWaking = tab.discarded;
    tab.watchers.add(this.#watcher);
  }

  stop() {
    this.tab.watchers.delete(this.#watcher);
    this.#isStopped = true;
    this.#news.resolve();
  }

  /** Drops the events so far. */
  forget() {
    this.#events = this.#events.filter(({ type }) => type === "closed");
    this.#answer = {};
  }

  /** Waits a moment for the tab to finish what it is loading. */
  async standstill() {
    if ((await askBrowser(this.tab))?.status === "complete") return;
    await this.#comes(Date.now() + ANSWER_MS, ({ type }) => type === "complete" || type === "closed");
  }

  /** Whether an event that passes `test` is queued by then. @param {number} until @param {(event: LoadEvent) => boolean} test */
  async #comes(until, test) {
    while (!this.#events.some(test) && Date.now() < until && !this.#isStopped) {
      await within(until - Date.now(), this.#news.promise);
    }
    return this.#events.some(test);
  }

  /** @param {number} until */
  async #next(until) {
    await this.#comes(until, () => true);
    return this.#events.shift();
  }

  /**
   * Waits until the next document is parsed, or it is clear that none is coming.
   * @param {{until: number, mayNotStart?: boolean, skipBlank?: boolean}} options
   *   `skipBlank`: a new tab's first, empty document is not the one awaited
   * @returns {Promise<Arrival>}
   */
  async arrival({ until, mayNotStart = false, skipBlank = false }) {
    const end = until - REPORT_MS;
    const ending = await this.#outcome(end, mayNotStart, skipBlank);
    const arrival = { ...this.#answer, ...(ending.outcome === "arrived" ? await this.#landing(end) : ending) };
    if (ending.outcome !== "arrived") await askBrowser(this.tab);
    const { challenge, download, ...plain } = arrival;
    // A password that the browser knew, or that the URL gave, has met the challenge.
    if (challenge && (plain.status ?? 401) === 401) return { outcome: "failed", status: 401, challenge };
    return download ? { ...plain, download } : plain;
  }

  /** A load that fails after it has committed can leave a document that never answers. @param {number} end */
  async #breaksOff(end) {
    const { tab } = this;
    if (!(await this.#comes(end, ({ type }) => !!(tab.loadError || (doubtfulLoads.has(tab) && type === "complete")))))
      return false;
    // A page that was merely stopped answers meanwhile.
    if (!tab.loadError) await sleep(Math.min(ANSWER_MS, end - Date.now()));
    return !!tab.loadError || doubtfulLoads.has(tab);
  }

  /** What the document that has come says of itself. @param {number} end @returns {Promise<Arrival>} */
  async #landing(end) {
    const failure = this.#breaksOff(end).then((hasFailed) => (hasFailed ? null : undefined));
    const document = await Promise.race([askDocument(this.tab, Math.max(end - Date.now(), 0), true), failure]);
    if (!document) await askBrowser(this.tab);
    // For a body that it can't decode, Firefox shows an empty page before it tells of the failure.
    else if (document.isEmpty && platform.errorInUrl) await this.standstill();
    if (platform.errorInUrl && (this.tab.loadError || (document === null && this.tab.url?.startsWith("http")))) {
      // An error page that came later would be taken for the end of the next load.
      const isLast = (/** @type {LoadEvent} */ { type, url }) =>
        type === "parsed" && (!this.tab.loadError || url.startsWith("about:"));
      await this.#comes(Math.min(end, Date.now() + platform.afterFailureMs), isLast);
    }
    if (this.tab.loadError) return { outcome: "failed", error: this.tab.loadError };
    const doubtful = document === null && doubtfulLoads.get(this.tab);
    if (doubtful && doubtful.url === this.tab.url) return { outcome: "failed", error: doubtful.error };
    // The document also knows the status of a page from a cache or a service worker. 304 is that of no page.
    const status = [document?.status, this.#answer.status].find((status) => status && status !== 304);
    return { outcome: "arrived", loading: document === undefined, status };
  }

  /** Where a failure and an abort sound alike, only the error page that follows tells them apart. @param {number} end */
  async #errorShown(end) {
    const doubtfulLoad = doubtfulLoads.get(this.tab);
    const { status, challenge } = this.#answer;
    if (!doubtfulLoad || challenge) return undefined;
    if ((await askDocument(this.tab, Math.min(ANSWER_MS, Math.max(end - Date.now(), 0)), false)) !== null)
      return undefined;
    // A blank tab can't be asked either, and stays blank after an empty answer or a download.
    await askBrowser(this.tab);
    return !status || this.tab.url === doubtfulLoad.url ? doubtfulLoad.error : undefined;
  }

  /** The load has ended without a page. If the server gave something, its download is about to start. @param {number} end @returns {Promise<Arrival>} */
  async #stay(end) {
    const error = await this.#errorShown(end);
    if (error) return { outcome: "failed", error };
    const { status = 204, challenge } = this.#answer;
    if (challenge || [204, 205].includes(status)) return { outcome: "stayed" };
    await this.#comes(Math.min(end, Date.now() + DOWNLOAD_MS), ({ type }) => ["download", "committed"].includes(type));
    const next = this.#events.find(({ type }) => ["download", "committed"].includes(type));
    if (next?.type === "download") return { outcome: "stayed", download: next.download };
    return { outcome: next ? "arrived" : "stayed" };
  }

  /** @param {number} end @param {boolean} mayNotStart @param {boolean} skipBlank @returns {Promise<Arrival>} */
  async #outcome(end, mayNotStart, skipBlank) {
    const startBy = mayNotStart ? Math.min(end, Date.now() + ANSWER_MS) : end;
    let started = false;
    let aborted = false;
    for (;;) {
      const event = await this.#next(aborted ? Math.min(end, Date.now() + REPORT_MS) : started ? end : startBy);
      // A load that ends while a frame's is under way may send no event of its end.
      if (!event && aborted && Date.now() < end) {
        if ((await askBrowser(this.tab))?.status === "complete" && !this.#events.length) return this.#stay(end);
        continue;
      }
      if (!event) return { outcome: started || !mayNotStart ? "pending" : "stayed" };
      if (event.type === "closed") throw new CommandError("closed", "The tab closed while it loaded.");
      if (skipBlank && !aborted && event.url === "about:blank") continue;
      if (event.type === "committed" || event.type === "rerouted") return { outcome: "arrived" };
      if (event.type === "download") return { outcome: "stayed", download: event.download };
      if (["started", "loading", "answered", "challenged"].includes(event.type)) started = true;
      // The browser's own dialog is up, and nothing more will come.
      if (event.type === "challenged" && !platform.requests.canCancelChallenge) {
        end = Math.min(end, Date.now() + ANSWER_MS);
      }
      // A site that the browser withholds sends no other events than the tab's status.
      if (event.type === "complete" && started)
        return aborted || this.#answer.status ? this.#stay(end) : { outcome: "arrived" };
      if (event.type !== "failed") continue;
      const sequelBy = Math.min(end, Date.now() + platform.afterFailureMs);
      if (!platform.isAbortedLoad(event.error)) {
        await this.#comes(sequelBy, ({ type, url }) => type === "complete" && url === event.url);
        return { outcome: "failed", error: event.error };
      }
      if (this.#answer.challenge) return { outcome: "stayed" };
      // The load that ended may be an earlier one, which ours has pushed aside.
      aborted = started;
      if (started && (await askBrowser(this.tab))?.status === "complete") {
        if (!(await this.#comes(sequelBy, ({ type }) => type !== "failed"))) return this.#stay(end);
      }
    }
  }
}

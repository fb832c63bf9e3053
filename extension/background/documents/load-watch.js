// Finds out which page a tab shows, and waits for a load to end.
import { isCertificateError } from "../../lib/certificates.js";
import { CommandError, hasCode } from "../../lib/errors.js";
import { sleep, within } from "../../lib/time.js";
import { api, getTab } from "../../platform/api.js";
import { platform } from "../../platform/current.js";
import { loadOf } from "../loading/browser-events.js";
import { linkTo } from "./links.js";

/** How long to wait for an answer. No event says that a page is hung, or that a navigation will never start. */
const ANSWER_MS = 1500;

/** The longest gap between a response and the start of its download. */
const DOWNLOAD_MS = 5000;

/** The end of a deadline is kept for reporting that the page is still loading. */
const REPORT_MS = 250;

/**
 * Asks the top document for its URL. Returns undefined on a timeout, and null if the page can't be scripted.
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
        // The answer may come from a document that has since been replaced.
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
export async function refreshFromBrowser(tab) {
  const seen = await getTab(tab.browserId, ANSWER_MS);
  if (seen === null && !loadOf(tab).mayCloseForDownload) {
    tab.release("closed");
    throw new CommandError("closed", "The tab is closed.");
  }
  tab.observe(seen ?? {});
  return seen;
}

/** Brings the hub's view of the tab up to date. Only the document knows whether it is sandboxed. @param {HeldTab} tab */
export async function locate(tab) {
  if (!(await askDocument(tab, ANSWER_MS, false))) await refreshFromBrowser(tab);
}

/**
 * The tab's current URL. Safari gives none for a site without access, but a linked document still does.
 * @param {HeldTab} tab @returns {Promise<string | undefined>}
 */
export async function askUrl(tab) {
  const seen = await refreshFromBrowser(tab);
  if (tab.crashed) return tab.url; // Firefox reports a crashed tab as blank for a moment.
  return seen?.url || (await askDocument(tab, ANSWER_MS, false))?.url;
}

/** Waits until the top document is parsed, for at most `ms`. @param {HeldTab} tab @param {number} ms */
export const awaitParsed = (tab, ms) => askDocument(tab, ms, true);

/** Runs `work` with a watch on the tab. @template T @param {HeldTab} tab @param {(watch: LoadWatch) => Promise<T>} work */
export function watchLoad(tab, work) {
  const watch = new LoadWatch(tab);
  return work(watch).finally(() => watch.stop());
}

/** Sends a tab to a URL, and waits for its page. @param {HeldTab} tab @param {string} url @param {number} until */
export const loadUrl = (tab, url, until) =>
  watchLoad(tab, async (watch) => {
    await api.tabs.update(tab.browserId, { url });
    return watch.arrival({ until, skipBlank: true });
  });

/** Collects a tab's load events from the moment it is made, so that none is missed while a navigation is started. */
export class LoadWatch {
  /** @type {LoadEvent[]} */ #events = [];
  /** The status or challenge of the latest response. @type {Pick<Arrival, "status" | "challenge">} */ #response = {};
  #isStopped = false;
  #load;
  #stopListening;
  /** While this is set, events are dropped until a load starts. */ #awaitsStart;
  /** @type {PromiseWithResolvers<void>} */ #nextEvent = Promise.withResolvers();
  /** @param {LoadEvent} event */
  #onEvent = (event) => {
    if (event.type === "started") this.#awaitsStart = false;
    if (this.#awaitsStart && event.type !== "closed") return;
    if (event.type === "responded") this.#response.status = event.status;
    if (event.type === "challenged") this.#response = { challenge: event.challenge };
    this.#events.push(event);
    this.#nextEvent.resolve();
    this.#nextEvent = Promise.withResolvers();
  };

  /** @param {HeldTab} tab */
  constructor(tab) {
    this.tab = tab;
    // Firefox restores a discarded tab with the events of a whole load, before the real one starts.
    this.#awaitsStart = tab.discarded;
    this.#load = loadOf(tab);
    this.#stopListening = this.#load.events.on(this.#onEvent);
  }

  stop() {
    this.#stopListening();
    this.#isStopped = true;
    this.#nextEvent.resolve();
  }

  /** Drops the events so far. */
  forget() {
    this.#events = this.#events.filter(({ type }) => type === "closed");
    this.#response = {};
  }

  /** Drops the events so far, and those that the last load may still send. */
  skipToNextLoad() {
    this.forget();
    this.#awaitsStart = true;
  }

  /** Waits a moment for the tab to finish what it is loading. */
  async waitUntilComplete() {
    if ((await refreshFromBrowser(this.tab))?.status === "complete") return;
    await this.#waitFor(Date.now() + ANSWER_MS, ({ type }) => type === "complete" || type === "closed");
  }

  /**
   * Waits for an event that passes `test`, and returns whether one is queued by `until`.
   * @param {number} until @param {(event: LoadEvent) => boolean} test
   */
  async #waitFor(until, test) {
    while (!this.#events.some(test) && Date.now() < until && !this.#isStopped) {
      await within(until - Date.now(), this.#nextEvent.promise);
    }
    return this.#events.some(test);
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
    const arrival = { ...this.#response, ...(ending.outcome === "arrived" ? await this.#afterCommit(end) : ending) };
    if (ending.outcome !== "arrived") await refreshFromBrowser(this.tab);
    const { challenge, download, ...plain } = arrival;
    // Any other status means that the browser or the URL had the password.
    if (challenge && (plain.status ?? 401) === 401) return { outcome: "failed", status: 401, challenge };
    if (isCertificateError(plain.error)) return { ...plain, isCertificateError: true };
    return download ? { ...plain, download } : plain;
  }

  /** Resolves to whether the load failed after its commit, which can leave a document that never answers. @param {number} end */
  async #failsAfterCommit(end) {
    const load = this.#load;
    if (!(await this.#waitFor(end, ({ type }) => !!(load.error || (load.unexplainedEnd && type === "complete")))))
      return false;
    // A page that was merely stopped answers meanwhile.
    if (!load.error) await sleep(Math.min(ANSWER_MS, end - Date.now()));
    return !!(load.error || load.unexplainedEnd);
  }

  /** Builds the result from the document that has committed. @param {number} end @returns {Promise<Arrival>} */
  async #afterCommit(end) {
    const failure = this.#failsAfterCommit(end).then((hasFailed) => (hasFailed ? null : undefined));
    const document = await Promise.race([askDocument(this.tab, Math.max(end - Date.now(), 0), true), failure]);
    if (!document) await refreshFromBrowser(this.tab);
    // For a body that it can't decode, Firefox shows an empty page before it reports the failure.
    else if (document.isEmpty && platform.errorInUrl) await this.waitUntilComplete();
    if (platform.errorInUrl && (this.#load.error || (document === null && this.tab.url?.startsWith("http")))) {
      // Waits for the error page, which would otherwise be taken for the end of the next load.
      const isLast = (/** @type {LoadEvent} */ { type, url }) =>
        type === "parsed" && (!this.#load.error || url.startsWith("about:"));
      await this.#waitFor(Math.min(end, Date.now() + platform.afterFailureMs), isLast);
    }
    if (this.#load.error) return { outcome: "failed", error: this.#load.error };
    const unexplained = document === null && this.#load.unexplainedEnd;
    if (unexplained && unexplained.url === this.tab.url) return { outcome: "failed", error: unexplained.error };
    // The document also knows the status of a page from a cache or a service worker. A 304 is no page's own status.
    const status = [document?.status, this.#response.status].find((status) => status && status !== 304);
    return { outcome: "arrived", loading: document === undefined, status };
  }

  /** In Safari, only the error page that follows tells a failure from an abort. Returns the error if there is one. @param {number} end */
  async #errorShown(end) {
    const unexplained = this.#load.unexplainedEnd;
    const { status, challenge } = this.#response;
    if (!unexplained || challenge) return undefined;
    if ((await askDocument(this.tab, Math.min(ANSWER_MS, Math.max(end - Date.now(), 0)), false)) !== null)
      return undefined;
    // A blank tab can't be asked either, and stays blank after an empty answer or a download.
    await refreshFromBrowser(this.tab);
    return !status || this.tab.url === unexplained.url ? unexplained.error : undefined;
  }

  /**
   * Builds the result of a load that ended without a page. If the server sent a body, its download is about to start.
   * @param {number} end @param {boolean} mayBeHidden the tab gives no URL, as on a site without access
   * @returns {Promise<Arrival>}
   */
  async #withoutCommit(end, mayBeHidden = false) {
    const error = await this.#errorShown(end);
    if (error) return { outcome: "failed", error };
    const { status = 204, challenge } = this.#response;
    if (challenge || [204, 205].includes(status)) return { outcome: "stayed" };
    const isEnd = (/** @type {LoadEvent} */ { type }) => type === "download" || type === "committed";
    await this.#waitFor(Math.min(end, Date.now() + DOWNLOAD_MS), isEnd);
    const next = this.#events.find(isEnd);
    if (next?.type === "download") return { outcome: "stayed", download: next.download };
    const isHidden = mayBeHidden && !this.#events.some(({ type }) => type === "failed");
    return { outcome: next || isHidden ? "arrived" : "stayed" };
  }

  /** @param {number} end @param {boolean} mayNotStart @param {boolean} skipBlank @returns {Promise<Arrival>} */
  async #outcome(end, mayNotStart, skipBlank) {
    const startBy = mayNotStart ? Math.min(end, Date.now() + ANSWER_MS) : end;
    let started = false;
    let aborted = false;
    for (;;) {
      await this.#waitFor(aborted ? Math.min(end, Date.now() + REPORT_MS) : started ? end : startBy, () => true);
      const event = this.#events.shift();
      // A load that ends while a frame's is under way may send no event of its end.
      if (!event && aborted && Date.now() < end) {
        if ((await refreshFromBrowser(this.tab))?.status === "complete" && !this.#events.length)
          return this.#withoutCommit(end);
        continue;
      }
      if (!event) return { outcome: started || !mayNotStart ? "pending" : "stayed" };
      if (event.type === "closed") throw new CommandError("closed", "The tab closed while it loaded.");
      if (skipBlank && event.url === "about:blank" && !(aborted && event.type === "complete")) continue;
      if (event.type === "committed" || event.type === "same document") return { outcome: "arrived" };
      if (event.type === "download") return { outcome: "stayed", download: event.download };
      if (["started", "loading", "responded", "challenged"].includes(event.type)) started = true;
      // The browser shows its password prompt, so no more events will come.
      if (event.type === "challenged" && !platform.requests.canCancelChallenge) {
        end = Math.min(end, Date.now() + ANSWER_MS);
      }
      // For a site without access, the tab's status is the only event.
      if (event.type === "complete" && started) {
        if (!aborted && !this.#response.status) return { outcome: "arrived" };
        return this.#withoutCommit(end, !aborted && !event.url);
      }
      if (event.type !== "failed") continue;
      const followUpBy = Math.min(end, Date.now() + platform.afterFailureMs);
      if (!platform.isAbortedLoad(event.error)) {
        await this.#waitFor(followUpBy, ({ type, url }) => type === "complete" && url === event.url);
        // Firefox's certificate warning comes later still, and would be taken for the end of the next load.
        if (isCertificateError(event.error))
          await this.#waitFor(followUpBy, ({ type, url }) => type === "parsed" && url.startsWith("about:"));
        return { outcome: "failed", error: event.error };
      }
      if (this.#response.challenge) return { outcome: "stayed" };
      // The aborted load may be an earlier one, which ours has replaced.
      aborted = started;
      if (started && (await refreshFromBrowser(this.tab))?.status === "complete") {
        if (!(await this.#waitFor(followUpBy, ({ type }) => type !== "failed"))) return this.#withoutCommit(end);
      }
    }
  }
}

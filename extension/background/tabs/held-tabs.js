// The tabs that agents hold, under ids of our own. Every other tab is the user's, and is ignored.
import { platform } from "../../platform/current.js";
import { emit } from "../hub/connection.js";
import { forgetDriver } from "./agent-activity.js";
import { CommandError } from "../../lib/errors.js";

/**
 * @typedef {{type: "started" | "committed" | "rerouted" | "loading" | "complete" | "closed", url?: string}
 *   | {type: "failed", url?: string, error: string}
 *   | {type: "parsed", url: string}
 *   | {type: "answered", url: string, status: number}
 *   | {type: "challenged", url: string, challenge: Challenge}
 *   | {type: "download", url: string, download: Download}} LoadEvent
 * `rerouted` is a change of URL within one document.
 *
 * @typedef {object} StoredTab
 * @property {string} id
 * @property {number} browserId
 * @property {string} [documentId] of the top frame, as evidence that the browser has not restarted
 * @property {string} [opener] the id of the held tab that opened this one
 * @property {string} [container] in Firefox: the cookie store of its identity
 * @property {"read" | "full" | "adopted"} [shared] set on a tab that belongs to the user
 * @property {string} [site] the origin on which it was shared
 * @property {string} [sizedFor] the origin for which an agent has set its size
 * @property {import("../features/downloads/queue.js").Queued[]} [downloads]
 * @property {boolean} [wasSized]
 * @property {import("../features/viewport/index.js").Place} [movedFrom]
 * @property {import("../documents/early-scripts.js").EarlyCall[]} [early]
 * @property {import("../features/popups/stand-ins.js").Opener} [standsIn] set on a tab that stands in for a popup
 * @property {unknown} [backup] the hub's record of the tab's owner and revocations, kept for the next hub
 * @property {boolean} [wasShown] set on a popup that the user has brought to the front
 * @property {boolean} [grouped] whether it has been put in the agents' tab group, which happens once
 */

/** @type {Map<string, HeldTab>} */
const byId = new Map();

/** @type {Map<number, HeldTab>} */
const byBrowserId = new Map();

/** Fires `change` when what must be stored has changed, and `held` and the cause of each release, with the tab. */
export const heldTabsChanges = new EventTarget();

/** A page may change its title and its path without end. The hub hears of that this often. */
const REPORT_MS = 250;

/** @param {{url?: string, title?: string}} state */
function standingOf(state) {
  const place = state.url?.startsWith("http") ? URL.parse(state.url)?.origin : state.url;
  return JSON.stringify({ ...state, title: undefined, url: place });
}

export class HeldTab {
  /** @type {string | undefined} */ url;
  /** @type {string | undefined} */ title;
  /** Why the page did not load, while the tab shows an error page. @type {string | undefined} */ loadError;
  /** Where the agent last sent the tab, or had a receipt for. @type {string | undefined} */ wantedOrigin;
  /** The URL that the agent last sent it to. @type {string | undefined} */ wantedUrl;
  /** Until the load with which we opened it has ended. */ isOpening = false;
  /** Whether the load under way has had its response. */ #isAnswered = false;
  discarded = false;
  crashed = false;
  /** The id of a top document whose port closed without its goodbye. @type {string | undefined} */ lostDocument;
  /** By frame id. @type {Map<number, import("../documents/links.js").DocumentLink>} */ documents = new Map();
  /** @type {Set<(event: LoadEvent) => void>} */ watchers = new Set();
  #reported = "";
  #standing = "";
  #reportedAt = 0;
  #timer = 0;

  /** @param {StoredTab} stored */
  constructor(stored) {
    this.stored = stored;
  }

  get id() {
    return this.stored.id;
  }

  get browserId() {
    return this.stored.browserId;
  }

  /** Whether its first load may be a download, for which browsers close the tab. */
  get mayVanish() {
    return this.isOpening && this.#isAnswered;
  }

  /** What the hub knows of a tab. */
  get state() {
    const { id, opener, shared } = this.stored;
    const { url, title, discarded, crashed } = this;
    const { origin, sandboxed } = this.documents.get(0) ?? {};
    const inherited = opener && url?.startsWith("about:blank") && !sandboxed ? origin : undefined;
    return { id, url, title, discarded, crashed, opener, shared, sandboxed, inherited };
  }

  /** Takes in what the browser or the document says, and tells the hub if it is news. @param {{url?: string, title?: string, discarded?: boolean, status?: string}} seen */
  observe({ url, title, discarded = false, status }) {
    const isLost = !!this.lostDocument && this.lostDocument === this.stored.documentId;
    const crashed = !discarded && (status === "unloaded" || (platform.hidesCrashes && status === "complete" && isLost));
    Object.assign(this, { url, title, discarded, crashed });
    // Only a change that the guard doesn't go by may wait.
    const isMinor = this.#standing === standingOf(this.state);
    const wait = this.#reportedAt + REPORT_MS - Date.now();
    if (isMinor && wait > 0) this.#timer ||= setTimeout(() => this.#tellHub(), wait);
    else this.#tellHub();
  }

  /** Before a reply, which the hub may complete with the tab's title and URL. */
  catchUp() {
    if (this.#timer) this.#tellHub();
  }

  #tellHub() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    const { state } = this;
    const text = JSON.stringify(state);
    if (text === this.#reported || byId.get(this.id) !== this) return;
    [this.#reported, this.#standing, this.#reportedAt] = [text, standingOf(state), Date.now()];
    emit({ type: "tab", tab: state });
  }

  /** Has the next reply on this tab mention something. @param {string} text */
  note(text) {
    emit({ type: "note", tab: this.id, text });
  }

  /** Tells the hub what the page has done. @param {TabEvent} event */
  report(event) {
    emit({ type: "event", tab: this.id, event });
  }

  /** @param {LoadEvent} event */
  announce(event) {
    if (event.type === "answered") this.#isAnswered = true;
    if (event.type === "committed" && event.url !== "about:blank") this.#isAnswered = false;
    for (const watcher of this.watchers) watcher(event);
  }

  /** @param {Partial<StoredTab>} change */
  store(change) {
    byBrowserId.delete(this.browserId);
    Object.assign(this.stored, change);
    byBrowserId.set(this.browserId, this);
    heldTabsChanges.dispatchEvent(new Event("change"));
  }

  /** @param {"closed" | "taken back"} cause */
  release(cause) {
    if (!byId.delete(this.id)) return;
    byBrowserId.delete(this.browserId);
    forgetDriver(this.id);
    emit({ type: "ended", tab: this.id, cause });
    for (const document of this.documents.values()) document.drop();
    this.announce({ type: "closed" });
    heldTabsChanges.dispatchEvent(new CustomEvent(cause, { detail: this }));
    heldTabsChanges.dispatchEvent(new Event("change"));
  }
}

/** @param {StoredTab} stored */
export function hold(stored) {
  const tab = new HeldTab(stored);
  byId.set(tab.id, tab);
  tab.store({});
  heldTabsChanges.dispatchEvent(new CustomEvent("held", { detail: tab }));
  return tab;
}

/** @param {string} id */
export function heldTab(id) {
  const tab = byId.get(id);
  if (!tab) throw new CommandError("closed", "The tab is closed.");
  return tab;
}

/** @param {number | undefined} browserId */
export const heldTabAt = (browserId) => (browserId === undefined ? undefined : byBrowserId.get(browserId));

/** @param {string} id */
export const catchUp = (id) => byId.get(id)?.catchUp();

export const heldTabs = () => [...byId.values()];

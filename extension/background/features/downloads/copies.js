// Downloads in Safari, which has no API for them. It saves its own file, out of our sight, and we make a copy.
import { api } from "../../../platform/api.js";
import { randomHex } from "../../../lib/crypto.js";
import { pageMessages } from "../../documents/links.js";
import { isAttachment, keyOf, leadWatchers, takeLeads } from "./candidates.js";
import { enqueue, queueOf, signalChange } from "./queue.js";
import { CommandError, hasCode, messageOf } from "../../../lib/errors.js";
import { ifHeld } from "../../loading/browser-events.js";
import { suggestedName } from "./file-names.js";
import { heldTab, heldTabs } from "../../tabs/held-tabs.js";
import { withPage } from "../../documents/page.js";
import "../../../page/effects/fetch-file.js";

/* global fileCopy */

/** Of all copies together, as base64. */
const MAX_HELD_LENGTH = 128 * 1024 * 1024;
const PAGE_TYPES = /^(text\/html|application\/xhtml|$)/;

/**
 * @typedef {import("./candidates.js").Lead} Lead
 * @typedef {import("./queue.js").Queued} Queued
 */

/**
 * Copies of `blob:` and `data:` files, which the page makes at once, since it may revoke the URL. By download.
 * @type {Map<string, {key: string, copy?: FileCopy, error?: string}>}
 */
const made = new Map();

/** @param {string | null | undefined} header */
const typeIn = (header) => (header ?? "").split(";")[0].trim().toLowerCase();

/** @param {Lead} lead */
function take(lead) {
  const { url, response, isWanted } = lead;
  takeLeads((each) => each === lead);
  if (response && response.status >= 400) return enqueue(lead, { error: `the server answered ${response.status}` });
  if (response && response.method !== "GET") return enqueue(lead, {});
  if (!url.startsWith("http")) {
    const id = randomHex(8);
    made.set(id, { key: lead.key });
    return enqueue(lead, { id });
  }
  return enqueue(lead, { again: { url, type: response && typeIn(response.header("content-type")), isWanted } });
}

/** @param {Lead} lead */
function onLead(lead) {
  if (lead.attribute !== undefined || isAttachment(lead.response)) ifHeld(lead.heldId, () => lead.tab && take(lead));
}

/** A load that is given up after an answer that is no web page has become a download. @param {{tabId: number, frameId: number}} details */
function onGivenUp({ tabId, frameId }) {
  /** @param {Lead} lead */
  const isFile = ({ browserId, frameId: frame, response }) =>
    browserId === tabId &&
    frame === frameId &&
    !!response &&
    response.status < 300 &&
    !PAGE_TYPES.test(typeIn(response.header("content-type")));
  for (const lead of takeLeads(isFile)) ifHeld(lead.heldId, () => take(lead));
}

/** @param {{url: string, copy?: FileCopy, error?: string}} message */
function onCopy({ url, copy, error }) {
  const wanted = new Set(heldTabs().flatMap((tab) => queueOf(tab).map(({ id }) => id)));
  for (const id of made.keys()) if (!wanted.has(id)) made.delete(id);
  const waiting = [...made.values()].find((each) => each.key === keyOf(url) && !each.copy && !each.error);
  const held = [...made.values()].reduce((sum, each) => sum + (each.copy?.content.length ?? 0), 0);
  const isFull = held + (copy?.content.length ?? 0) > MAX_HELD_LENGTH;
  if (waiting)
    Object.assign(waiting, isFull ? { error: "too many others are waiting to be collected" } : { copy, error });
  signalChange();
}

/** @param {NonNullable<Queued["again"]>} again @param {CommandTarget} target @param {import("../../hub/commands.js").Command} command */
async function fetchAgain({ url, isWanted }, target, command) {
  if (new URL(url).origin === target.origin) {
    try {
      return await withPage(target, command, (page) => page.call("files.fetch", { url }));
    } catch (error) {
      if (!hasCode(error, "unscriptable")) throw error;
    }
  }
  // From here a request has every cookie or none. Only a URL that the agent itself went to had them all.
  return fileCopy(url, { credentials: isWanted ? "include" : "omit", signal: command.signal });
}

export const copies = {
  follow() {
    leadWatchers.add(onLead);
    api.webNavigation.onErrorOccurred.addListener(onGivenUp);
    pageMessages.set("download copy", onCopy);
  },

  /** @param {Queued} queued @returns {Promise<Omit<DownloadState, "id" | "sources">>} */
  async stateOf({ id, name }) {
    const { key, copy, error } = made.get(id) ?? {};
    const isComing = key && !copy && !error;
    return isComing ? { name, state: "running", obstacle: "The page is copying it." } : { name, state: "to copy" };
  },

  /**
   * @param {string} id @param {CommandTarget} target @param {import("../../hub/commands.js").Command} command
   * @returns {Promise<DownloadCopy>}
   */
  async copy(id, target, command) {
    const queued = queueOf(heldTab(target.tab)).find((each) => each.id === id);
    if (!queued) throw new CommandError("failed", "The download has been collected meanwhile.");
    const { name, again } = queued;
    if (!again) {
      const { copy, error = queued.requestId ? "it answered a form, which is not sent twice" : "its copy has gone" } =
        made.get(id) ?? {};
      return copy ? { name, content: copy.content } : { name, error };
    }
    try {
      const { content, type, disposition } = await fetchAgain(again, target, command);
      // Such as a sign-in page, or the word that a link has been used.
      const isOther =
        again.type === undefined
          ? !disposition && typeIn(type) === "text/html" && !/\.html?$/i.test(name)
          : typeIn(type) !== again.type;
      if (isOther) return { name, error: "the server gave something else when it was asked again" };
      return { name: suggestedName({ url: again.url, disposition, attribute: name }), content, wasFetchedAgain: true };
    } catch (error) {
      if (error instanceof CommandError && error.code !== "failed") throw error;
      return { name, error: `when it was asked for again, ${messageOf(error)}` };
    }
  },
};

// Sending a tab elsewhere. The document's gate goes first wherever there is a document to ask.
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { define } from "../../hub/commands.js";
import { whileLeaving } from "../dialogs/index.js";
import { pageMessages } from "../../documents/links.js";
import { CommandError, hasCode } from "../../../lib/errors.js";
import { heldTab } from "../../tabs/held-tabs.js";
import { dropLeaveGuards } from "../../documents/leaving.js";
import { askUrl, LoadWatch } from "../../documents/load-watch.js";
import { withPage } from "../../documents/page.js";
import { within } from "../../../lib/time.js";

/** A page that takes longer to answer counts as one that can't be scripted. */
const GATE_MS = 2000;

/** @typedef {import("../../hub/commands.js").Command} Command */

/**
 * Drops the leave guards and runs a page command, if the page can take one. Returns whether it did.
 * @param {CommandTarget} target @param {Command} command @param {keyof PageCommands} [name] @param {unknown} [args]
 */
async function tryInPage(target, command, name, args) {
  if (!target.origin) return false;
  // The page gets the short deadline too, so that it can't wake up later and act a second time.
  const brief = { ...command, deadline: Date.now() + GATE_MS };
  const ran = withPage(target, brief, async (page) => {
    await dropLeaveGuards(page);
    if (name) await page.ask(name, args);
    return true;
  });
  try {
    if (await within(GATE_MS, ran)) return true;
  } catch (error) {
    if (!hasCode(error, "unscriptable", "timeout")) throw error;
  }
  await requireStillThere(target);
  return false;
}

/** Without a gate to ask, the browser's word is newer than the hub's. @param {CommandTarget} target */
async function requireStillThere(target) {
  const tab = heldTab(target.tab);
  const url = (await askUrl(tab)) ?? ""; // A tab without one may be anywhere.
  const hasOpenersOrigin = tab.stored.opener && url.startsWith("about:blank");
  if (!hasOpenersOrigin && URL.parse(url)?.origin !== target.origin)
    throw new CommandError("moved", "The page has moved.");
}

/**
 * @param {CommandTarget} target @param {Command} command @param {{mayNotStart?: boolean, skipBlank?: boolean}} options
 * @param {(browserId: number, watch: LoadWatch) => Promise<unknown>} setOff
 */
async function travel(target, command, options, setOff) {
  const tab = heldTab(target.tab);
  const watch = new LoadWatch(tab);
  try {
    const go = async () => {
      await setOff(tab.browserId, watch);
      return watch.arrival({ until: command.deadline, ...options });
    };
    return await platform.preload.around(() => whileLeaving(tab, go));
  } finally {
    watch.stop();
  }
}

/**
 * For what only the browser can set off. A load that was under way until the gate answered is not ours.
 * @param {CommandTarget} target @param {Command} command @param {LoadWatch} watch
 */
async function leavePage(target, command, watch) {
  await tryInPage(target, command).catch((error) => {
    // Leaving does nothing that could count twice, so a page that died under it is no failure.
    if (!hasCode(error, "unknown")) throw error;
    throw new CommandError("replaced", "The page changed before the command started.");
  });
  command.signal.throwIfAborted();
  watch.forget();
}

define("navigation", {
  go: ({ target, url }, command) =>
    travel(target, command, { skipBlank: url !== "about:blank" }, async (browserId, watch) => {
      await leavePage(target, command, watch);
      watch.tab.wantedOrigin = URL.parse(url)?.origin;
      watch.tab.wantedUrl = URL.parse(url)?.href;
      await api.tabs.update(browserId, { url });
    }),

  reload: ({ target, hard }, command) =>
    travel(target, command, {}, async (browserId, watch) => {
      if (hard) await leavePage(target, command, watch);
      else if (await tryInPage(target, command, "history.reload")) return;
      await api.tabs.reload(browserId, { bypassCache: hard });
    }),

  step: ({ target, delta }, command) =>
    travel(target, command, { mayNotStart: true }, async (browserId) => {
      if (await tryInPage(target, command, "history.go", { delta })) return;
      await (delta < 0 ? api.tabs.goBack(browserId) : api.tabs.goForward(browserId));
    }),
});

// Not every browser has events for a change of URL within a document, so the document tells us.
pageMessages.set("rerouted", ({ url, title }, { tab, frameId }) => {
  if (frameId !== 0) return;
  tab.observe({ url, title });
  tab.announce({ type: "rerouted", url });
});

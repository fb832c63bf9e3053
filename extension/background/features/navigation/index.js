// Navigates a tab. If the tab has a scriptable document, its gate is passed first.
import { CommandError, hasCode } from "../../../lib/errors.js";
import { originOf } from "../../../lib/http.js";
import { within } from "../../../lib/time.js";
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { disableBeforeUnload, whileLeaving } from "../../documents/leaving.js";
import { pageMessages } from "../../documents/links.js";
import { askUrl, watchLoad } from "../../documents/load-watch.js";
import { withPage } from "../../documents/page.js";
import { define } from "../../hub/commands.js";
import { emitLoad } from "../../loading/browser-events.js";
import { heldTab } from "../../tabs/held-tabs.js";

export { startTabs } from "./tabs.js";

/** A page that takes longer to answer counts as one that can't be scripted. */
const GATE_MS = 2000;

/** @typedef {import("../../documents/load-watch.js").LoadWatch} LoadWatch */

/**
 * Disables `beforeunload` and runs a page command, if the page can be scripted. Returns whether it could.
 * @param {CommandTarget} target @param {Command} command @param {keyof PageCommands} [name] @param {unknown} [args]
 */
async function tryInPage(target, command, name, args) {
  if (!target.origin) return false;
  // The page gets the short deadline too, so that it can't wake up later and act a second time.
  const brief = { ...command, deadline: Date.now() + GATE_MS };
  const ran = withPage(target, brief, async (page) => {
    await disableBeforeUnload(page);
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

/** Checks the origin of a page that has no gate. The browser's URL is newer than the hub's. @param {CommandTarget} target */
async function requireStillThere(target) {
  const tab = heldTab(target.tab);
  const url = (await askUrl(tab)) ?? ""; // A tab without one may be anywhere.
  const hasOpenersOrigin = tab.stored.opener && url.startsWith("about:blank");
  if (!hasOpenersOrigin && originOf(url) !== target.origin) throw new CommandError("moved", "The page has moved.");
}

/**
 * @param {CommandTarget} target @param {Command} command @param {{mayNotStart?: boolean, skipBlank?: boolean}} options
 * @param {(browserId: number, watch: LoadWatch) => Promise<unknown>} start
 */
async function navigate(target, command, options, start) {
  const tab = heldTab(target.tab);
  return watchLoad(tab, (watch) => {
    const go = async () => {
      await start(tab.browserId, watch);
      return watch.arrival({ until: command.deadline, ...options });
    };
    return platform.preload.around(() => whileLeaving(tab, go));
  });
}

/**
 * Prepares a navigation that only the browser can start. It ignores the events of any earlier load.
 * @param {CommandTarget} target @param {Command} command @param {LoadWatch} watch
 */
async function leavePage(target, command, watch) {
  await tryInPage(target, command).catch((error) => {
    // This step has no effect that could happen twice, so it can be retried on the next document.
    if (!hasCode(error, "unknown")) throw error;
    throw new CommandError("replaced", "The page changed before the command started.");
  });
  command.signal.throwIfAborted();
  watch.forget();
}

define("navigation", {
  go: ({ target, url }, command) =>
    navigate(target, command, { skipBlank: url !== "about:blank" }, async (browserId, watch) => {
      await leavePage(target, command, watch);
      watch.tab.wantedOrigin = originOf(url);
      watch.tab.wantedUrl = URL.parse(url)?.href;
      await api.tabs.update(browserId, { url });
    }),

  reload: ({ target, hard }, command) =>
    navigate(target, command, {}, async (browserId, watch) => {
      if (hard) await leavePage(target, command, watch);
      else if (await tryInPage(target, command, "history.reload")) return;
      await api.tabs.reload(browserId, { bypassCache: hard });
    }),

  step: ({ target, delta }, command) =>
    navigate(target, command, { mayNotStart: true }, async (browserId) => {
      if (await tryInPage(target, command, "history.go", { delta })) return;
      await (delta < 0 ? api.tabs.goBack(browserId) : api.tabs.goForward(browserId));
    }),
});

// Not every browser has events for a change of URL within a document, so the document tells us.
pageMessages.set("rerouted", ({ url, title }, { tab, frameId }) => {
  if (frameId !== 0) return;
  tab.observe({ url, title });
  emitLoad(tab, { type: "same document", url });
});

// Hands a tab's downloads to the hub.
import { platform } from "../../../platform/current.js";
import { define } from "../../hub/commands.js";
import { copies } from "./copies.js";
import { files } from "./saved-files.js";
import { unstarted } from "./candidates.js";
import { dequeue, downloadChanges, queueOf } from "./queue.js";
import { heldTab } from "../../tabs/held-tabs.js";
import { unlessAborted, within } from "../../../lib/time.js";

const source = platform.hasDownloads ? files : copies;
source.follow();
platform.allowSeveralDownloads();

/** @param {import("../../tabs/held-tabs.js").HeldTab} tab @returns {Promise<DownloadState | null>} */
async function oldestOf(tab) {
  const [queued] = queueOf(tab);
  if (queued) {
    const { id, name, sources, error } = queued;
    return { id, sources, ...(error ? { name, state: "failed", error } : await source.stateOf(queued)) };
  }
  const [lead] = unstarted(tab);
  const obstacle = "The browser has not started it: it may be waiting for the server, or asking the user.";
  return lead ? { id: "", name: lead.name, sources: lead.sources, state: "running", obstacle } : null;
}

define("downloads", {
  async oldest({ target, waitMs }, { signal }) {
    const until = Date.now() + waitMs;
    for (;;) {
      const { promise: changed, resolve } = Promise.withResolvers();
      downloadChanges.addEventListener("change", resolve);
      try {
        const oldest = await oldestOf(heldTab(target.tab));
        if ((oldest && oldest.state !== "running") || Date.now() >= until) return oldest;
        await unlessAborted(signal, within(until - Date.now(), changed));
      } finally {
        downloadChanges.removeEventListener("change", resolve);
      }
    }
  },
  copy: ({ target, id }, command) => copies.copy(id, target, command),
  forget: ({ target, id }) => dequeue(heldTab(target.tab), id),
});

// Hands a tab's downloads to the hub.
import { unlessAborted, within } from "../../../lib/time.js";
import { platform } from "../../../platform/current.js";
import { define } from "../../hub/commands.js";
import { heldTab } from "../../tabs/held-tabs.js";
import { allowAutomaticDownloads } from "./automatic-downloads.js";
import { unstartedFiles } from "./candidates.js";
import { copies } from "./copies.js";
import { dequeue, downloadsChanged, queueOf } from "./queue.js";
import { savedFiles } from "./saved-files.js";

export { reportRequestedDownloads } from "./candidates.js";

const source = platform.hasDownloads ? savedFiles : copies;
source.start();
if (platform.promptsForMultipleDownloads) allowAutomaticDownloads();

/** @param {HeldTab} tab @returns {Promise<DownloadState | null>} */
async function oldestOf(tab) {
  const [queued] = queueOf(tab);
  if (queued) {
    const { id, name, sources, error } = queued;
    return { id, sources, ...(error ? { name, state: "failed", error } : await source.stateOf(queued)) };
  }
  const [candidate] = unstartedFiles(tab);
  const obstacle = "The browser has not started it: it may be waiting for the server, or asking the user.";
  return candidate ? { id: "", name: candidate.name, sources: candidate.sources, state: "running", obstacle } : null;
}

define("downloads", {
  async oldest({ target, waitMs }, { signal }) {
    const until = Date.now() + waitMs;
    for (;;) {
      const { promise: changed, resolve } = Promise.withResolvers();
      const stopListening = downloadsChanged.on(() => resolve(true));
      try {
        const oldest = await oldestOf(heldTab(target.tab));
        if ((oldest && oldest.state !== "running") || Date.now() >= until) return oldest;
        await unlessAborted(signal, within(until - Date.now(), changed));
      } finally {
        stopListening();
      }
    }
  },
  copy: ({ target, id }, command) => copies.copy(id, target, command),
  forget: ({ target, id }) => dequeue(heldTab(target.tab), id),
});

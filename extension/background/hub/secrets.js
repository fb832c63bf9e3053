// Secrets that have been typed. Pages may show them for longer than a hub lives, so the next hub is told of them.
import { api } from "../../platform/api.js";
import { define } from "./commands.js";

/** The latest last. @type {BackgroundCommands["secrets.remember"]["args"]["secret"][]} */
export let secrets = [];

/** This storage is in memory, and closed to page scripts. */
export async function restoreSecrets() {
  secrets = /** @type {typeof secrets} */ ((await api.storage.session.get("secrets")).secrets ?? []);
}

define("secrets", {
  async remember({ secret, limit = Infinity }) {
    secrets = [...secrets.filter(({ value }) => value !== secret.value), secret];
    // A code is soon worthless, and a fleet types many.
    const oldestCode = secrets.findIndex(({ placeholder }) => placeholder.startsWith("{{totp"));
    if (secrets.length > limit) secrets.splice(Math.max(oldestCode, 0), 1);
    await api.storage.session.set({ secrets });
  },
});

// Commands about the extension itself.
import { api } from "../../platform/api.js";
import { saveHeldTabs } from "../tabs/persistence.js";
import { define } from "./commands.js";
import { isPaused } from "./pause.js";

/** @param {{beforeReload: () => void}} hooks `beforeReload` throws to refuse a reload */
export const defineExtensionCommands = ({ beforeReload }) =>
  define("extension", {
    report: async () => ({
      paused: isPaused,
      allSites: await api.permissions.contains({ origins: ["http://*/*", "https://*/*"] }),
    }),

    async reload() {
      beforeReload();
      await saveHeldTabs();
      setTimeout(() => api.runtime.reload()); // The reply is sent first.
    },
  });

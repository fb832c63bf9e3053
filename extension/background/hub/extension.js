// Operations on the extension itself.
import { api } from "../../platform/api.js";
import { define } from "./commands.js";
import { requireNoFence } from "../features/fence/index.js";
import { saveHeldTabs } from "../tabs/persistence.js";
import { isPaused } from "./pause.js";

define("extension", {
  report: async () => ({
    paused: isPaused,
    allSites: await api.permissions.contains({ origins: ["http://*/*", "https://*/*"] }),
  }),

  async reload() {
    requireNoFence();
    await saveHeldTabs();
    setTimeout(() => api.runtime.reload()); // After the reply has left.
  },
});

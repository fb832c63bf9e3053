// Removes our hooks and overrides from a tab that the user has taken back.
import { api } from "../../platform/api.js";
import { tabEvents } from "../tabs/held-tabs.js";

tabEvents.released.on((tab, cause) => {
  if (cause !== "taken back") return;
  // The hooks outlive an unloaded background and the Ports don't, so this injects a script.
  const target = { tabId: tab.browserId, allFrames: true };
  api.scripting.executeScript({ target, files: ["page/gate/release.js"], injectImmediately: true }).catch(console.warn);
});

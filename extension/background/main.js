// Listeners are added before the first await: only those can wake an unloaded background.
import { api } from "../platform/api.js";
import { platform } from "../platform/current.js";
import { stayConnected } from "./hub/connection.js";
import { abandonAll, handle } from "./hub/commands.js";
import { acceptDocuments } from "./documents/links.js";
import { prepareDocuments } from "./documents/early-scripts.js";
import { followTabs, whileClaiming } from "./loading/browser-events.js";
import { keepFences } from "./features/fence/index.js";
import { heldTabs } from "./tabs/held-tabs.js";
import { checkHeldTabs, restoreHeldTabs, run } from "./tabs/persistence.js";
import { markPause } from "./features/toolbar/badges.js";
import { restorePause } from "./hub/pause.js";
import { restoreSecrets, secrets } from "./hub/secrets.js";
import { acceptPopups } from "./features/toolbar/index.js";
import "./features/screenshots/index.js";
import "./features/containers/index.js";
import "./features/downloads/index.js";
import "./features/evaluate/index.js";
import "./features/eviction/index.js";
import "./hub/extension.js";
import "./documents/frames.js";
import "./features/input/synthetic.js";
import "./features/capture/index.js";
import "./features/navigation/index.js";
import "./features/popups/index.js";
import "./documents/release.js";
import "./features/keep-running/index.js";
import "./features/fence/contexts.js";
import "./features/navigation/tabs.js";
import "./features/input/index.js";
import "./features/viewport/index.js";

followTabs();
acceptDocuments();
prepareDocuments();
// Being woken is all that these are for.
for (const event of [api.alarms.onAlarm, api.runtime.onStartup, api.runtime.onInstalled]) {
  event.addListener(() => {});
}

const introduce = () => ({
  version: api.runtime.getManifest().version,
  platform: platform.name,
  run,
  tabs: heldTabs().map((tab) => ({ ...tab.state, backup: tab.stored.backup })),
  secrets,
});

const held = whileClaiming(restoreHeldTabs());
const restored = Promise.all([held.then(checkHeldTabs), keepFences(held), restorePause(), restoreSecrets()]);
acceptPopups(restored);

restored.then(() => {
  markPause();
  platform.stayAwake();
  return stayConnected({ introduce, onMessage: handle, onLost: abandonAll });
});

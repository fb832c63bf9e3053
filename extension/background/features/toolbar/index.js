// The popup's other half: tells it how things stand, and does what the user asks there.
import { api } from "../../../platform/api.js";
import { activityChanges, lastActions } from "./activity.js";
import { linkChanges, linkState } from "../../hub/connection.js";
import { messageOf } from "../../../lib/errors.js";
import { receiptFor, share, siteOf, takeBack } from "./sharing.js";
import { heldTab, heldTabs, heldTabsChanges } from "../../tabs/held-tabs.js";
import { markPause } from "./badges.js";
import { pairByCode } from "../../hub/pairing-code.js";
import { isPaused, setPaused } from "../../hub/pause.js";
import { openPopups, questions, takeAnswer, turns, waitingChanges } from "./prompts.js";

/** @typedef {ReturnType<typeof describe>} PopupState */

const describe = () => ({
  link: linkState,
  isPaused,
  questions: [...questions.values()],
  turns: [...turns.values()],
  tabs: heldTabs().map((tab) => {
    const { id, browserId, url, title, stored } = tab;
    return { id, browserId, title, site: siteOf(url), shared: stored.shared, last: lastActions.get(tab) };
  }),
});

/** What one returns is a receipt to show. @type {Record<string, (args: any) => Promise<string | void>>} */
const WISHES = {
  answer: async ({ id, answer }) => takeAnswer(id, answer),
  async goTo({ tab }) {
    const { browserId } = heldTab(tab);
    const { windowId } = await api.tabs.get(browserId);
    await api.tabs.update(browserId, { active: true });
    await api.windows.update(windowId, { focused: true });
  },
  pair: ({ code }) => pairByCode(code),
  pause: ({ paused }) => setPaused(paused).then(markPause),
  takeBack: ({ tab }) => takeBack(heldTab(tab)),
  share: async ({ browserId, rights }) => receiptFor(await share(browserId, rights)),
  receipt: ({ tab }) => receiptFor(heldTab(tab)),
};

/** @param {chrome.runtime.Port} port @param {Promise<unknown>} restored */
function serve(port, restored) {
  const open = new AbortController();
  /** @param {object} [outcome] */
  const send = (outcome) => restored.then(() => open.signal.aborted || port.postMessage({ ...describe(), outcome }));
  const refresh = () => void send();
  for (const source of [linkChanges, heldTabsChanges, waitingChanges, activityChanges])
    source.addEventListener("change", refresh, open);
  api.tabs.onUpdated.addListener(refresh);
  openPopups.add(port);
  port.onDisconnect.addListener(() => {
    open.abort();
    openPopups.delete(port);
    api.tabs.onUpdated.removeListener(refresh);
  });
  port.onMessage.addListener(async ({ wish, ...args }) => {
    await restored;
    try {
      send({ receipt: await WISHES[wish](args) });
    } catch (error) {
      send({ error: messageOf(error) });
    }
  });
  refresh();
}

/** @param {Promise<unknown>} restored */
export function acceptPopups(restored) {
  const home = api.runtime.getURL("popup/").toLowerCase(); // Safari spells its id in either case.
  api.runtime.onConnect.addListener((port) => {
    if (port.name === "popup" && port.sender?.url?.toLowerCase().startsWith(home)) serve(port, restored);
  });
}

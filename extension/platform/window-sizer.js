// Without a debugger only a window can be sized. The tab gets one of its own, so that the user's stays as it is.
import { sleep } from "../lib/time.js";
import { api } from "./api.js";

/** @typedef {{windowId: number, index: number, width?: number, height?: number, ownWindowId?: number}} Place where a tab was before it got its own window */

/** The size of a window's toolbars and borders is known only from the last attempt, and may change with its size. */
const ATTEMPTS = 3;
const RESIZE_MS = 2000;
const POLL_MS = 100;

/** @param {HeldTab} tab */
async function ownWindowOf(tab) {
  const { windowId, index } = await api.tabs.get(tab.browserId);
  if (windowId === tab.stored.movedFrom?.ownWindowId) return windowId;
  const [{ width, height }, focused] = await Promise.all([api.windows.get(windowId), api.windows.getLastFocused()]);
  const ownWindowId = (await api.windows.create({ tabId: tab.browserId, focused: false, width, height }))?.id;
  if (ownWindowId === undefined) throw new Error("The browser did not open a window for the tab.");
  // Before version 27, Safari may open an empty window instead.
  if ((await api.tabs.get(tab.browserId)).windowId !== ownWindowId) {
    await api.windows.remove(ownWindowId);
    throw new Error("This browser can't give the tab a window to size. Use Safari 27 or later, Chrome or Firefox.");
  }
  tab.store({ movedFrom: { windowId, index, width, height, ownWindowId } });
  tab.note("This browser sizes windows only, so the tab has moved to one of its own.");
  // Not every browser obeys `focused`. A window closes when its only tab is moved out.
  const isGone = !(await api.windows.getAll()).some(({ id }) => id === focused.id);
  if (focused.focused && focused.id !== undefined && !isGone) await api.windows.update(focused.id, { focused: true });
  return ownWindowId;
}

/** @type {import("./common.js").Sizer} */
export const sizer = {
  async set(page, { width, height }) {
    const windowId = await ownWindowOf(page.tab);
    const zoom = await api.tabs.getZoom(page.tab.browserId);
    await page.call("view.painted");
    let size = await page.call("inspect.size");
    for (let attempt = 0; attempt < ATTEMPTS && `${size}` !== `${[width, height]}`; attempt++) {
      const { width: outerWidth = 0, height: outerHeight = 0 } = await api.windows.get(windowId);
      await api.windows.update(windowId, {
        width: Math.round(outerWidth + (width - size[0]) * zoom),
        height: Math.round(outerHeight + (height - size[1]) * zoom),
      });
      const old = size;
      size = await page.call("inspect.size", { old });
      if (`${size}` === `${old}`) break;
    }
    return size;
  },

  async clear({ browserId, stored: { movedFrom } }) {
    if (!movedFrom || (await api.tabs.get(browserId)).windowId !== movedFrom.ownWindowId) return;
    const { windowId, index, width, height, ownWindowId } = movedFrom;
    const sized = await api.tabs.get(browserId);
    await api.windows.update(ownWindowId, { width, height });
    // A background tab keeps its last size, so this waits for the resize, for which there is no event.
    for (const until = Date.now() + RESIZE_MS; Date.now() < until;) {
      const now = await api.tabs.get(browserId);
      await sleep(POLL_MS);
      if (now.width !== sized.width || now.height !== sized.height) break;
    }
    // Safari can't move a tab before version 27.
    const isOpen = (await api.windows.getAll()).some(({ id }) => id === windowId);
    if (isOpen) await api.tabs.move?.(browserId, { windowId, index });
  },
};

// A background tab draws nothing, and screenshots and pointer input wait for it to. The debugger wakes it for as
// long as they last, and no longer: a page that animates would use the processor for nobody.
import { api } from "../platform/api.js";
import { devtools, isAttached } from "./debugger.js";
import { unlessAborted } from "./time.js";

/** Commands come in bursts, and a page's answer to input takes a moment to draw. */
const LINGER_MS = 2000;

/** @typedef {[method: string, params?: Record<string, unknown>]} Step */

/** @param {Step} on @param {Step} off */
function waker(on, off) {
  /** The timer that ends it, by the browser's tab number. @type {Map<number, number>} */
  const timers = new Map();
  /** @type {WeakSet<import("./held.js").HeldTab>} */
  const awake = new WeakSet();

  /** @template T @param {{tab: import("./held.js").HeldTab, signal: AbortSignal}} page @param {() => Promise<T>} work */
  return async function whileAwake({ tab, signal }, work) {
    const tabId = tab.browserId;
    const stop = () => {
      timers.delete(tabId);
      awake.delete(tab);
      api.debugger?.sendCommand({ tabId }, ...off).catch(() => {}); // Detaching has ended it too.
    };
    clearTimeout(timers.get(tabId));
    try {
      if (!awake.has(tab) || !isAttached(tab)) await unlessAborted(signal, devtools(tab, ...on));
      awake.add(tab);
      return await unlessAborted(signal, work());
    } finally {
      clearTimeout(timers.get(tabId));
      timers.set(tabId, setTimeout(stop, LINGER_MS));
    }
  };
}

/** A tiny screencast, of which the page learns nothing, gets it drawn on request. */
export const whilePainting = waker(
  ["Page.startScreencast", { format: "jpeg", maxWidth: 16, maxHeight: 16 }],
  ["Page.stopScreencast"],
);

/** The page takes itself to be in front, and runs its frames. No tab or window changes. */
export const whileAsIfInFront = waker(
  ["Emulation.setFocusEmulationEnabled", { enabled: true }],
  ["Emulation.setFocusEmulationEnabled", { enabled: false }],
);

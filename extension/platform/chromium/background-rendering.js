// A background tab draws nothing, and screenshots and pointer input wait for it to. The debugger wakes it for as
// long as they last, and no longer: a page that animates would use the processor for nobody.
import { api } from "../api.js";
import { devtools, isAttached } from "./debugger.js";
import { pastNeighbours } from "./other-extensions.js";
import { unlessAborted } from "../../lib/time.js";

/** Commands come in bursts, and a page's answer to input takes a moment to draw. */
const LINGER_MS = 2000;

/**
 * @typedef {[method: string, params?: Record<string, unknown>]} Step
 * @typedef {import("../../background/tabs/held-tabs.js").HeldTab} HeldTab
 */

/** @param {Step} on @param {Step} off */
function waker(on, off) {
  /** By the browser's tab number. @type {Map<number | undefined, {users: number, isOn: boolean, timer: number}>} */
  const states = new Map();
  api.debugger?.onDetach.addListener(({ tabId }) => Object.assign(states.get(tabId) ?? {}, { isOn: false }));

  /** @template T @param {{tab: HeldTab, signal: AbortSignal}} page @param {() => Promise<T>} work */
  return async function whileAwake({ tab, signal }, work, { lingerMs = LINGER_MS, isNeeded = true } = {}) {
    const tabId = tab.browserId;
    const state = states.get(tabId) ?? { users: 0, isOn: false, timer: 0 };
    const start = () => devtools(tab, ...on);
    const stop = () => {
      states.delete(tabId);
      api.debugger?.sendCommand({ tabId }, ...off).catch(() => {}); // Detaching has ended it too.
    };
    states.set(tabId, state);
    clearTimeout(state.timer);
    state.users++;
    try {
      if (!state.isOn || !isAttached(tab)) await unlessAborted(signal, isNeeded ? pastNeighbours(tab, start) : start());
      state.isOn = true;
      return await unlessAborted(signal, work());
    } finally {
      if (--state.users === 0) state.timer = setTimeout(stop, lingerMs);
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

/** What ends each tab's spell. @type {WeakMap<HeldTab, () => void>} */
const spells = new WeakMap();

/** The same for a time, in place of an earlier one. It gives way to other extensions. @param {HeldTab} tab @param {number} ms */
export function asIfInFrontFor(tab, ms) {
  const endEarlier = spells.get(tab);
  if (ms) {
    const { promise: ended, resolve } = Promise.withResolvers();
    const timer = setTimeout(resolve, ms);
    spells.set(tab, () => resolve(clearTimeout(timer)));
    const page = { tab, signal: new AbortController().signal };
    // Without the debugger, the page is only slower.
    whileAsIfInFront(page, () => ended, { lingerMs: 0, isNeeded: false }).catch(() => {});
  }
  endEarlier?.();
}

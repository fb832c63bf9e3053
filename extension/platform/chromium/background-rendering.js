// Chromium doesn't render a background tab, but screenshots and pointer input need it to. The debugger turns rendering
// on only while they run, since an animated page would otherwise waste the processor.
import { unlessAborted } from "../../lib/time.js";
import { api } from "../api.js";
import { debuggerStateOf, isAttached, sendCommand } from "./debugger.js";
import { withDebuggerAccess } from "./other-extensions.js";

/**
 * Rendering stays on this long afterwards: commands come in bursts, and a page takes a moment to paint its response.
 */
const LINGER_MS = 2000;

/** @typedef {[method: string, params?: Record<string, unknown>]} Step */

/** Makes a function that keeps a debugger mode on while its work runs. @param {Step} on @param {Step} off */
function whileEnabled(on, off) {
  /** By the browser's tab number. @type {Map<number | undefined, {users: number, isOn: boolean, timer: number}>} */
  const states = new Map();
  api.debugger.onDetach.addListener(({ tabId }) => Object.assign(states.get(tabId) ?? {}, { isOn: false }));

  /** @template T @param {{tab: HeldTab, signal: AbortSignal}} page @param {() => Promise<T>} work */
  return async function withMode({ tab, signal }, work, { lingerMs = LINGER_MS, isNeeded = true } = {}) {
    const tabId = tab.browserId;
    const state = states.get(tabId) ?? { users: 0, isOn: false, timer: 0 };
    const start = () => sendCommand(tab, ...on);
    const stop = () => {
      states.delete(tabId);
      api.debugger.sendCommand({ tabId }, ...off).catch(() => {}); // Detaching has ended it too.
    };
    states.set(tabId, state);
    clearTimeout(state.timer);
    state.users++;
    try {
      if (!state.isOn || !isAttached(tab))
        await unlessAborted(signal, isNeeded ? withDebuggerAccess(tab, start) : start());
      state.isOn = true;
      return await unlessAborted(signal, work());
    } finally {
      if (--state.users === 0) state.timer = setTimeout(stop, lingerMs);
    }
  };
}

/** Runs work during a tiny screencast, which gets the tab painted and which the page can't detect. */
export const withScreencast = whileEnabled(
  ["Page.startScreencast", { format: "jpeg", maxWidth: 16, maxHeight: 16 }],
  ["Page.stopScreencast"],
);

/** Runs work while the page believes that it has the focus, and runs its animation frames. No tab or window changes. */
export const withEmulatedFocus = whileEnabled(
  ["Emulation.setFocusEmulationEnabled", { enabled: true }],
  ["Emulation.setFocusEmulationEnabled", { enabled: false }],
);

/** Emulates focus for `ms`, replacing any earlier timer. Skipped if another extension blocks the debugger. @param {HeldTab} tab @param {number} ms */
export function emulateFocusFor(tab, ms) {
  const endEarlier = debuggerStateOf(tab).endTimedFocus;
  if (ms) {
    const { promise: ended, resolve } = Promise.withResolvers();
    const timer = setTimeout(resolve, ms);
    debuggerStateOf(tab).endTimedFocus = () => resolve(clearTimeout(timer));
    const page = { tab, signal: new AbortController().signal };
    // Without the debugger, the page is only slower.
    withEmulatedFocus(page, () => ended, { lingerMs: 0, isNeeded: false }).catch(() => {});
  }
  endEarlier?.();
}

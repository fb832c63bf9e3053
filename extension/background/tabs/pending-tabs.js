// A new tab's first events can arrive before we know its number. They are buffered until we do.
import { heldTabAt } from "./held-tabs.js";

/** Work that is about to hold tabs. @type {Set<Promise<unknown>>} */
const pending = new Set();

/** @type {{browserId: number, handler: (tab: HeldTab) => void}[]} */
let buffered = [];

/** Buffers the events of unknown tabs until `work` settles. @template T @param {Promise<T>} work */
export function bufferEventsDuring(work) {
  pending.add(work);
  return work.finally(() => pending.delete(work));
}

export const isBuffering = () => pending.size > 0;

/** Runs `handler` if the tab is held, or later if pending work holds it. @param {number} browserId @param {(tab: HeldTab) => void} handler */
export function ifHeld(browserId, handler) {
  if (buffered.length) flush();
  const tab = heldTabAt(browserId);
  if (tab) return handler(tab);
  if (!pending.size) return;
  buffered.push({ browserId, handler });
  for (const work of pending) work.then(flush, flush);
}

/** Resolves to the tab if it is held, or if pending work holds it. @param {number} browserId @returns {Promise<HeldTab | undefined>} */
export function heldOrPending(browserId) {
  return new Promise((resolve) => {
    ifHeld(browserId, resolve);
    Promise.allSettled(pending).then(() => resolve(heldTabAt(browserId)));
  });
}

function flush() {
  buffered = buffered.filter(({ browserId, handler }) => {
    const tab = heldTabAt(browserId);
    if (tab) handler(tab);
    return !tab && pending.size;
  });
}

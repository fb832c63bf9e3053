// Trusted input through the operating system, in browsers without a debugger. Only the hub can post it, so while the
// command runs, the hub polls `desktop.next` for what to post.
import { shieldPassword } from "../../../lib/crypto.js";
import { sleep, unlessAborted, within } from "../../../lib/time.js";
import { api } from "../../../platform/api.js";
import { inForeground } from "../../../platform/foreground.js";
import { define } from "../../hub/commands.js";
import { ContentScriptShield } from "./shield.js";

/** Input may still arrive this long after its `sendBy` time. */
const LANDING_MS = 500;
const FOCUS_MS = 2000;
/** An estimate, used when the viewport does not reach the window's lower right corner. */
const TOOLBAR_HEIGHT = 90;
const ABOVE_THE_PAGE = -8;

/** @typedef {Extract<BackgroundCommands["desktop.next"]["result"], {kind: string}>} Post */

/** By the hub's name for each. @type {Map<string, Turn>} */
const turns = new Map();

define("desktop", { next: async ({ turn, ...outcome }) => (await turns.get(turn)?.next(outcome)) ?? null });

/** A turn is the hub's exclusive use of the display, for one command. */
export class Turn {
  /** @type {PromiseWithResolvers<Post | null>} */
  #wanted = Promise.withResolvers();
  /** @type {PromiseWithResolvers<{wasSent?: boolean, error?: string | null}> | undefined} */
  #outcome;

  /** @param {string} name @param {() => void} requireNoPrompt throws if the user is answering a prompt of ours */
  constructor(name, requireNoPrompt) {
    this.name = name;
    this.requireNoPrompt = requireNoPrompt;
    turns.set(name, this);
  }

  /** Takes the outcome of the last post, and returns the next post. @param {{wasSent?: boolean, error?: string | null}} outcome */
  async next(outcome) {
    if (outcome.wasSent !== undefined) this.#outcome?.resolve(outcome);
    const post = await this.#wanted.promise;
    this.#wanted = Promise.withResolvers();
    return post;
  }

  /** Has the hub post input, and returns whether it was sent. @param {Partial<Post>} post @param {AbortSignal} signal */
  async post(post, signal) {
    signal.throwIfAborted();
    this.#outcome = Promise.withResolvers();
    this.#wanted.resolve(/** @type {Post} */ (post)); // The hub fills in the rest.
    const { wasSent = false, error } = await unlessAborted(signal, this.#outcome.promise);
    if (error) throw new Error(error);
    return wasSent;
  }

  end() {
    turns.delete(this.name);
    this.#wanted.resolve(null);
  }
}

/** @param {number} windowId */
const isFocused = async (windowId) => (await api.windows.get(windowId)).focused;

/** @param {number} windowId */
async function focus(windowId) {
  if (await isFocused(windowId)) return;
  const { promise: focused, resolve } = Promise.withResolvers();
  /** @param {number} id */
  const watch = (id) => id === windowId && resolve(true);
  api.windows.onFocusChanged.addListener(watch);
  try {
    await api.windows.update(windowId, { focused: true });
    if (!(await isFocused(windowId))) await within(FOCUS_MS, focused);
  } finally {
    api.windows.onFocusChanged.removeListener(watch);
  }
}

/** Estimates where the viewport starts on the screen, the likeliest position first. @param {Page} top @param {number} windowId */
async function measureViewport(top, windowId) {
  const [view, zoom, { left = 0, top: upper = 0, width = 0, height = 0 }] = await Promise.all([
    top.call("screen.viewport"),
    api.tabs.getZoom(top.tab.browserId),
    api.windows.get(windowId),
  ]);
  const corners = view.corner
    ? [{ x: view.corner.x * zoom, y: view.corner.y * zoom }]
    : [
        { x: left + width - view.width * zoom, y: upper + height - view.height * zoom },
        { x: left, y: upper + TOOLBAR_HEIGHT },
      ];
  return { corners, zoom, density: view.density / zoom };
}

/**
 * Runs `work` with the page's tab and window in front, and then puts the user's back.
 * @template T @param {Page} page @param {Turn} turn
 * @param {(sender: import("./index.js").Sender, keep: () => void) => Promise<T>} work
 */
export async function throughDesktop(page, turn, work) {
  turn.requireNoPrompt();
  const users = (await api.windows.getLastFocused()).id;
  await turn.post({ kind: "raise" }, page.signal);
  return inForeground(page, async (front) => {
    const { windowId } = front;
    /** @type {Awaited<ReturnType<typeof measureViewport>> | undefined} */
    let place;
    let [last, quietAt] = [{ x: 0, y: 0 }, 0];

    /** @param {any} input @param {Page} top */
    async function locate({ kind, x, y, miss }, top) {
      const { corners, zoom, density } = (place ??= await measureViewport(top, windowId));
      if (miss === "unseen" && corners.length > 1) corners.push(...corners.splice(0, 1));
      else if (miss?.x !== undefined) corners[0] = { x: corners[0].x - miss.x * zoom, y: corners[0].y - miss.y * zoom };
      last = kind === "leave" ? { x: last.x, y: ABOVE_THE_PAGE } : { x, y };
      return { x: corners[0].x + last.x * zoom, y: corners[0].y + last.y * zoom, density };
    }

    /** @type {import("./index.js").Sender} */
    const sender = {
      shield: () => new ContentScriptShield(page.tab, shieldPassword()),
      async send(input, sendBy, top) {
        const { kind, count, strokes } = input;
        const point = kind === "keys" ? {} : await locate(input, top);
        if ((await Promise.all([front.isUndisturbed(), isFocused(windowId)])).includes(false))
          throw new Error("Another tab or window is in front, so the input was not sent. Try again.");
        turn.requireNoPrompt();
        quietAt = sendBy + LANDING_MS;
        return turn.post({ kind: kind === "leave" ? "move" : kind, ...point, count, strokes, sendBy }, page.signal);
      },
      // A page that is still there has already waited for its input.
      landed: async () => (page.signal.aborted ? sleep(Math.max(quietAt - Date.now(), 0)) : undefined),
    };

    try {
      await focus(windowId);
      return await work(sender, () => (front.isKept = true));
    } finally {
      // Either window may have closed.
      if (!front.isKept && users !== undefined && users !== windowId)
        await isFocused(windowId)
          .then((isOurs) => (isOurs ? focus(users) : undefined))
          .catch(() => {});
    }
  });
}

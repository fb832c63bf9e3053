// Trusted input through Chromium's debugger, which needs no tab in front.
import { api } from "../api.js";
import { InputShield } from "./shield.js";
import { isLost, pastNeighbours, wasCutOff } from "./other-extensions.js";
import { sleep, within } from "../../lib/time.js";
import { whileAsIfInFront } from "./background-rendering.js";

const LANDING_MS = 2000;
/** No event says when input has arrived whose debugger has left. */
const CUT_OFF_MS = 200;
const MODIFIERS = { altKey: 1, ctrlKey: 2, metaKey: 4, shiftKey: 8 };
/** On a Mac these come from the menu, not from the keys. @type {Record<string, string>} */
const EDITS = { a: "selectAll", c: "copy", v: "paste", x: "cut", z: "undo", Z: "redo" };

/** @typedef {[method: string, params: Record<string, unknown>]} Step */

/** @param {string} type @param {{x: number, y: number}} point @param {object} [more] @returns {Step} */
const mouse = (type, { x, y }, more) => ["Input.dispatchMouseEvent", { type, x, y, ...more }];

/** @type {Record<string, (input: any) => Step[]>} */
const STEPS = {
  move: (point) => [mouse("mouseMoved", point)],
  leave: () => [mouse("mouseMoved", { x: -1, y: -1 })],

  click: (point) => [
    mouse("mouseMoved", point),
    ...[1, 2]
      .slice(0, point.count)
      .flatMap((clickCount) => [
        mouse("mousePressed", point, { button: "left", buttons: 1, clickCount }),
        mouse("mouseReleased", point, { button: "left", clickCount }),
      ]),
  ],

  press({ key, isPrinting }) {
    const modifiers = Object.entries(MODIFIERS).reduce((sum, [flag, bit]) => sum + (key[flag] ? bit : 0), 0);
    const event = { key: key.key, code: key.code, windowsVirtualKeyCode: key.keyCode, modifiers };
    const isShortcut = key.ctrlKey || key.metaKey;
    const text = isShortcut || key.altKey ? "" : key.key === "Enter" ? "\r" : isPrinting ? key.key : "";
    const commands = isShortcut && !key.altKey && Object.hasOwn(EDITS, key.key) ? [EDITS[key.key]] : [];
    return [
      ["Input.dispatchKeyEvent", { ...event, type: text ? "keyDown" : "rawKeyDown", text, commands }],
      ["Input.dispatchKeyEvent", { ...event, type: "keyUp" }],
    ];
  },

  insert: ({ text }) => [["Input.insertText", { text }]],
};

/** @param {import("../../background/documents/page.js").Page} page @returns {import("../../background/features/input/index.js").Sender} */
export function debuggerSender(page) {
  const { tab } = page;
  /** @type {Promise<unknown>} */
  let inFlight = Promise.resolve();
  let shield = new InputShield(tab);
  const { password } = shield;
  let isOver = false;

  /** A shield ends with the debugger's attachment, which another extension's frame can cost us at any moment. */
  const begin = () =>
    pastNeighbours(tab, async () => {
      await shield.end();
      if (isOver) return;
      const own = (shield = new InputShield(tab, password));
      await whileAsIfInFront(page, () => own.begin());
    });

  return {
    shield: () => ({ password, begin, end: () => ((isOver = true), shield.end()) }),
    async send(input) {
      if (!shield.isUp) return begin().then(() => false);
      // All in one task, so that the lease covers the last as well as the first. None attaches the debugger anew.
      const sent = STEPS[input.kind](input).map((step) => api.debugger?.sendCommand({ tabId: tab.browserId }, ...step));
      const outcomes = await (inFlight = Promise.allSettled(sent));
      const errors = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? [outcome.reason] : []));
      for (const error of errors) if (!isLost(error)) throw error;
      if (errors.length === sent.length && !errors.some(wasCutOff)) return begin().then(() => false);
      // The page says what has arrived.
      if (errors.length) await sleep(CUT_OFF_MS);
      return true;
    },
    landed: () => within(LANDING_MS, inFlight),
  };
}

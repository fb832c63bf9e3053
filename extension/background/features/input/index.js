// Input that a page can't tell from a person's. page/input/trusted.js leads, and asks for each step here.
import { platform } from "../../../platform/current.js";
import { ancestorsOf, boxInTop, revealFrames } from "../../documents/ancestors.js";
import { define } from "../../hub/commands.js";
import { debuggerSender } from "../../../platform/chromium/input.js";
import { Turn, throughDesktop } from "./desktop.js";
import { pageMessages } from "../../documents/links.js";
import { CommandError, hasCode, messageOf } from "../../../lib/errors.js";
import { withGesture } from "../fence/index.js";
import { pastNeighbours } from "../../../platform/chromium/other-extensions.js";
import { withPage } from "../../documents/page.js";
import { sleep, unlessAborted, within } from "../../../lib/time.js";
import { whileAsIfInFront } from "../../../platform/chromium/background-rendering.js";

/** The browser holds the debugger's commands back while a page loads. */
const READY_MS = 10_000;

/**
 * @typedef {import("../../documents/page.js").Page} Page
 * @typedef {BackgroundCommands["trusted.input"]["args"]} Order
 *
 * @typedef {object} Sender a way to send trusted input to a tab
 * @property {() => {password: string, begin: () => Promise<void>, end: () => Promise<void>}} shield
 * @property {(input: any, sendBy: number, top: Page) => Promise<boolean>} send false if that time has passed
 * @property {() => Promise<unknown>} landed waits for input that may still be on its way
 */

/** @type {Map<import("../../documents/links.js").DocumentLink, (request: any) => void>} */
const servers = new Map();
pageMessages.set("trusted input", (request, link) => servers.get(link)?.(request));

/** @param {Page} page @param {Sender} sender @param {Order} order */
async function perform(page, sender, { target, name, args, turn }) {
  const ancestors = await ancestorsOf(page, target);
  await revealFrames(ancestors);
  for (const { parent } of ancestors) await parent.call("view.keep");
  const shield = sender.shield();
  let isOver = false;

  /** @type {Record<string, (request: any) => Promise<unknown>>} */
  const steps = {
    async shield() {
      const begun = shield.begin().then(() => true);
      if (await within(READY_MS, begun)) return shield.password;
      throw new Error("The tab is loading another page, so no input was sent. See where it goes first.");
    },

    // Only a picture is sure to have a background tab drawn. It goes nowhere.
    draw: async () => void (await pastNeighbours(page.tab, () => platform.camera.viewport(page))),

    async send({ input, sendBy }) {
      const point = "x" in input && (await boxInTop(ancestors, { x: input.x, y: input.y, width: 0, height: 0 }, true));
      if (Date.now() > sendBy || isOver) return false;
      page.hasActed = true;
      return sender.send({ ...input, ...point }, sendBy, ancestors.at(-1)?.parent ?? page);
    },
  };

  servers.set(page.link, async (request) => {
    const answer = await steps[request.step](request).then(
      (result) => ({ result }),
      (error) => ({ error: messageOf(error) }),
    );
    // If the page has gone, so has the command that waits for this, and that says so.
    if (!isOver) await page.call("trusted.answer", answer).catch(() => {});
  });
  try {
    return await page.ask(`trusted.${name}`, { ...args, onDesktop: !!turn });
  } catch (error) {
    if (page.hasActed || !hasCode(error, "unknown")) throw error;
    throw new CommandError("replaced", "The page changed before any input was sent.");
  } finally {
    isOver = true;
    servers.delete(page.link);
    // A page that left has ended the command, but its input may still be on its way.
    await sender.landed();
    await shield.end();
  }
}

/** A hover lasts only while its tab is in front, so all of it is one command. @param {Page} page @param {Turn} turn @param {Order} order */
const performOnDesktop = (page, turn, order) =>
  throughDesktop(page, turn, async (sender, keep) => {
    const reply = await perform(page, sender, order);
    if (order.name !== "hover") return reply;
    try {
      await unlessAborted(page.signal, sleep(order.dwellMs ?? 0));
      if (order.keep) keep();
      else await perform(page, sender, { ...order, name: "leave" });
    } catch (error) {
      if (page.link.isOpen) page.tab.note(`The pointer was not moved away again. ${messageOf(error)}`);
    }
    return reply;
  });

define("trusted", {
  input(order, command) {
    // At once, since the hub's first question follows this command.
    const turn = order.turn ? new Turn(order.turn) : undefined;
    return withPage(order.target, command, async (page) => {
      await page.call("gate.check");
      if (turn) return page.follow(() => performOnDesktop(page, turn, order));
      if (!platform.hasDebugger)
        throw new Error(`Update Tabwarden for trusted input, or use ${order.instead} instead.`);
      // The page's leaving must not cut the wait for where it goes.
      return whileAsIfInFront({ tab: page.tab, signal: command.signal }, () =>
        withGesture(page.tab, () => page.follow(() => perform(page, debuggerSender(page), order))),
      );
    }).finally(() => turn?.end());
  },
});

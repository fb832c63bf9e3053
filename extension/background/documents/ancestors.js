// Finds a frame's ancestor documents. Screenshots and the pointer use the top document's coordinates.
import { api } from "../../platform/api.js";
import { linkTo } from "./links.js";
import { Page } from "./page.js";

/** @typedef {{parent: Page, index: number}} Ancestor a document, and the index of its frame that contains the target */

/** Returns the ancestors from the frame's parent up to the top. @param {Page} page @param {CommandTarget} target */
export async function ancestorsOf(page, target) {
  /** @type {Ancestor[]} */
  const ancestors = [];
  for (let child = page; child.link.frameId !== 0; child = ancestors[ancestors.length - 1].parent) {
    const index = await child.call("view.indexInParent");
    const details = await api.webNavigation.getFrame({ tabId: page.tab.browserId, frameId: child.link.frameId });
    if (!details) throw new Error("The frame has gone. See safari_list_frames.");
    const link = await linkTo(page.tab, details.parentFrameId);
    const frame = link.frameId ? { id: link.frameId, ...link.identity } : undefined;
    ancestors.push({ parent: new Page(link, { ...target, frame }, page.command), index });
  }
  return ancestors;
}

/** Scrolls the frames into view, the outermost first. @param {Ancestor[]} ancestors */
export async function revealFrames(ancestors) {
  for (const { parent, index } of ancestors.toReversed()) await parent.call("view.revealFrame", { index });
}

/**
 * Converts a box from the frame's viewport to the top document's.
 * @param {Ancestor[]} ancestors @param {Area} box @param {boolean} [mustHit] throw if another element covers it
 */
export async function boxInTop(ancestors, box, mustHit) {
  for (const { parent, index } of ancestors) box = await parent.call("view.fromFrame", { index, box, mustHit });
  return box;
}

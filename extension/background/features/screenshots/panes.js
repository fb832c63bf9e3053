// Full-page screenshots of an application whose page stays still while one of its panes scrolls.
import { createCanvas, decode, encode, overlap, place } from "../../../lib/images.js";
import { platform } from "../../../platform/current.js";

/**
 * Draws the page as if the pane were as tall as its content. What lies below the pane moves down.
 * @param {Page} page
 * @param {Extract<PageCommands["panes.choose"]["result"], object>} pane @param {string} picture of the page as it is
 * @param {Area} area the page, with the pane unrolled @param {number} scale
 */
export async function unroll(page, pane, picture, area, scale) {
  const context = createCanvas(area.width * scale, area.height * scale);
  context.fillStyle = "white";
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
  const still = await decode(picture);
  const [from, { width }] = [still.width / area.width, context.canvas];
  const [bottom, end] = [pane.box.y + pane.box.height, pane.box.y + pane.height];
  const below = still.height / from - bottom;
  context.drawImage(still, 0, 0, still.width, bottom * from, 0, 0, width, bottom * scale);
  context.drawImage(still, 0, bottom * from, still.width, below * from, 0, end * scale, width, below * scale);
  still.close();

  try {
    for (let done = 0; done < Math.min(pane.height, area.height - pane.box.y) - 1;) {
      const { box, scrolled, view } = await page.call("panes.roll", { to: done });
      const seen = overlap(box, view.shown);
      const reached = scrolled + seen.y + seen.height - box.y;
      if (reached <= done || scrolled > done + 1) {
        page.tab.note(
          `${pane.name} did not scroll as asked, so the picture lacks what follows its first ${Math.round(done)} px.`,
        );
        break;
      }
      // Only new rows are drawn, so that a sticky header does not cover earlier ones.
      const fresh = new Path2D();
      const top = Math.floor((pane.box.y + done) * scale);
      fresh.rect((box.x - area.x) * scale, top, box.width * scale, Math.ceil((pane.box.y + reached) * scale) - top);
      context.save();
      context.clip(fresh);
      await place(context, { ...area, y: box.y - pane.box.y - scrolled }, await platform.camera.viewport(page), view);
      context.restore();
      done = Math.floor(reached);
    }
  } finally {
    await page.cleanUp("view.restore");
  }
  return encode(context);
}

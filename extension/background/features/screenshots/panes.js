// A picture of an application whose page stands still while a pane of it scrolls.
import { platform } from "../../../platform/current.js";
import { blankSheet, decode, encode, overlap, place } from "../../../lib/images.js";

/**
 * Draws the page as if the pane were as tall as its content. What lies below the pane moves down.
 * @param {import("../../documents/page.js").Page} page
 * @param {Extract<PageCommands["panes.choose"]["result"], object>} pane @param {string} picture of the page as it is
 * @param {import("../../../lib/images.js").Area} area the page, with the pane unrolled @param {number} scale
 */
export async function unroll(page, pane, picture, area, scale) {
  const sheet = blankSheet(area.width * scale, area.height * scale);
  sheet.fillStyle = "white";
  sheet.fillRect(0, 0, sheet.canvas.width, sheet.canvas.height);
  const still = await decode(picture);
  const [from, { width }] = [still.width / area.width, sheet.canvas];
  const [bottom, end] = [pane.box.y + pane.box.height, pane.box.y + pane.height];
  const below = still.height / from - bottom;
  sheet.drawImage(still, 0, 0, still.width, bottom * from, 0, 0, width, bottom * scale);
  sheet.drawImage(still, 0, bottom * from, still.width, below * from, 0, end * scale, width, below * scale);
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
      // Only the new rows, so that what floats over the pane's top is not drawn again over earlier ones.
      const fresh = new Path2D();
      const top = Math.floor((pane.box.y + done) * scale);
      fresh.rect((box.x - area.x) * scale, top, box.width * scale, Math.ceil((pane.box.y + reached) * scale) - top);
      sheet.save();
      sheet.clip(fresh);
      await place(sheet, { ...area, y: box.y - pane.box.y - scrolled }, await platform.camera.viewport(page), view);
      sheet.restore();
      done = Math.floor(reached);
    }
  } finally {
    await page.tidy("view.restore");
  }
  return encode(sheet);
}

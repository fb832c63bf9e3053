// Pictures are JPEG in base64, as browsers give them and as clients take them.

export const QUALITY = 60;

/** Clients refuse results of over a megabyte. */
const MAX_LENGTH = 1_000_000;

/** @typedef {{x: number, y: number, width: number, height: number}} Area */

/** @param {Area} one @param {Area} other */
export function overlap(one, other) {
  const [x, y] = [Math.max(one.x, other.x), Math.max(one.y, other.y)];
  const width = Math.min(one.x + one.width, other.x + other.width) - x;
  return { x, y, width, height: Math.min(one.y + one.height, other.y + other.height) - y };
}

/** @param {string} url */
export const fromDataUrl = (url) => url.slice(url.indexOf(",") + 1);

/** @param {string} picture */
export const decode = async (picture) =>
  createImageBitmap(await (await fetch(`data:image/jpeg;base64,${picture}`)).blob());

/** @param {number} width @param {number} height */
export function blankSheet(width, height) {
  const canvas = new OffscreenCanvas(Math.max(Math.round(width), 1), Math.max(Math.round(height), 1));
  const sheet = /** @type {OffscreenCanvasRenderingContext2D} */ (
    canvas.getContext("2d", { willReadFrequently: true })
  );
  sheet.imageSmoothingQuality = "high";
  return sheet;
}

/** @param {OffscreenCanvasRenderingContext2D} sheet @returns {Promise<string>} */
export async function encode({ canvas }) {
  const reader = new FileReader();
  reader.readAsDataURL(await canvas.convertToBlob({ type: "image/jpeg", quality: QUALITY / 100 }));
  await new Promise((resolve) => (reader.onloadend = resolve));
  return fromDataUrl(String(reader.result));
}

/**
 * Draws a picture of the viewport where it belongs on a sheet that stands for `area`.
 * @param {OffscreenCanvasRenderingContext2D} sheet @param {Area} area @param {string} picture
 * @param {import("../background/features/screenshots/index.js").View} view
 */
export async function place(sheet, area, picture, { shown, widthWithScrollbar }) {
  const bitmap = await decode(picture);
  const [from, to] = [bitmap.width / widthWithScrollbar, sheet.canvas.width / area.width];
  const [x, y, { width, height }] = [shown.x - area.x, shown.y - area.y, shown];
  sheet.drawImage(bitmap, 0, 0, width * from, height * from, x * to, y * to, width * to, height * to);
  bitmap.close();
}

/** Shrinks a picture that is wider than `maxWidth`, or too long for a reply. @param {string} picture @param {number} maxWidth */
export async function bounded(picture, maxWidth) {
  if (picture.length <= MAX_LENGTH && maxWidth === Infinity) return picture;
  const bitmap = await decode(picture);
  for (let width = bitmap.width; width > maxWidth || picture.length > MAX_LENGTH;) {
    width = Math.min(maxWidth, width * Math.min(0.95 * Math.sqrt(MAX_LENGTH / picture.length), 1));
    const sheet = blankSheet(width, (bitmap.height * width) / bitmap.width);
    sheet.drawImage(bitmap, 0, 0, sheet.canvas.width, sheet.canvas.height);
    picture = await encode(sheet);
  }
  bitmap.close();
  return picture;
}

/**
 * Brings a picture within `maxWidth` by `maxHeight`: in parts from top to bottom, or else by shrinking it.
 * @param {string} picture @param {number} maxWidth @param {number} maxHeight @param {boolean} mayBeSplit
 */
export async function inParts(picture, maxWidth, maxHeight, mayBeSplit) {
  const bitmap = await decode(picture);
  const scale = Math.min(1, maxWidth / bitmap.width, mayBeSplit ? 1 : maxHeight / bitmap.height);
  const [width, height] = [Math.round(bitmap.width * scale), Math.round(bitmap.height * scale)];
  const parts = [];
  for (let top = 0; top < height; top += maxHeight) {
    const sheet = blankSheet(width, Math.min(maxHeight, height - top));
    sheet.drawImage(bitmap, 0, -top, width, height);
    parts.push(await bounded(scale === 1 && height <= maxHeight ? picture : await encode(sheet), Infinity));
  }
  bitmap.close();
  return parts;
}

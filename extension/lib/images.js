// Scales, crops and joins images. An image is a JPEG in base64, which is what browsers give and clients take.

export const QUALITY = 60;

/** Clients refuse results of over a megabyte. */
const MAX_LENGTH = 1_000_000;

/** @typedef {PageCommands["view.measure"]["result"]} View */
/** @typedef {{x: number, y: number, width: number, height: number}} Area */

/** @param {Area} one @param {Area} other */
export function overlap(one, other) {
  const [x, y] = [Math.max(one.x, other.x), Math.max(one.y, other.y)];
  const width = Math.min(one.x + one.width, other.x + other.width) - x;
  return { x, y, width, height: Math.min(one.y + one.height, other.y + other.height) - y };
}

/** @param {string} url */
export const base64Of = (url) => url.slice(url.indexOf(",") + 1);

/** @param {string} image */
export const decode = async (image) => createImageBitmap(await (await fetch(`data:image/jpeg;base64,${image}`)).blob());

/** @param {number} width @param {number} height */
export function createCanvas(width, height) {
  const canvas = new OffscreenCanvas(Math.max(Math.round(width), 1), Math.max(Math.round(height), 1));
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    canvas.getContext("2d", { willReadFrequently: true })
  );
  context.imageSmoothingQuality = "high";
  return context;
}

/** @param {OffscreenCanvasRenderingContext2D} context @returns {Promise<string>} */
export async function encode({ canvas }) {
  const reader = new FileReader();
  reader.readAsDataURL(await canvas.convertToBlob({ type: "image/jpeg", quality: QUALITY / 100 }));
  await new Promise((resolve) => (reader.onloadend = resolve));
  return base64Of(String(reader.result));
}

/**
 * Draws a screenshot of the viewport where it belongs on a canvas that shows `area`.
 * @param {OffscreenCanvasRenderingContext2D} context @param {Area} area @param {string} image
 * @param {View} view
 */
export async function place(context, area, image, { shown, widthWithScrollbar }) {
  const bitmap = await decode(image);
  const [from, to] = [bitmap.width / widthWithScrollbar, context.canvas.width / area.width];
  const [x, y, { width, height }] = [shown.x - area.x, shown.y - area.y, shown];
  context.drawImage(bitmap, 0, 0, width * from, height * from, x * to, y * to, width * to, height * to);
  bitmap.close();
}

/** Shrinks an image that is wider than `maxWidth`, or too large for a reply. @param {string} image @param {number} maxWidth */
export async function bounded(image, maxWidth) {
  if (image.length <= MAX_LENGTH && maxWidth === Infinity) return image;
  const bitmap = await decode(image);
  for (let width = bitmap.width; width > maxWidth || image.length > MAX_LENGTH;) {
    width = Math.min(maxWidth, width * Math.min(0.95 * Math.sqrt(MAX_LENGTH / image.length), 1));
    const context = createCanvas(width, (bitmap.height * width) / bitmap.width);
    context.drawImage(bitmap, 0, 0, context.canvas.width, context.canvas.height);
    image = await encode(context);
  }
  bitmap.close();
  return image;
}

/**
 * Fits an image into `maxWidth` by `maxHeight`: by splitting it from top to bottom if allowed, or else by shrinking it.
 * @param {string} image @param {number} maxWidth @param {number} maxHeight @param {boolean} mayBeSplit
 */
export async function inParts(image, maxWidth, maxHeight, mayBeSplit) {
  const bitmap = await decode(image);
  const scale = Math.min(1, maxWidth / bitmap.width, mayBeSplit ? 1 : maxHeight / bitmap.height);
  const [width, height] = [Math.round(bitmap.width * scale), Math.round(bitmap.height * scale)];
  const parts = [];
  for (let top = 0; top < height; top += maxHeight) {
    const context = createCanvas(width, Math.min(maxHeight, height - top));
    context.drawImage(bitmap, 0, -top, width, height);
    parts.push(await bounded(scale === 1 && height <= maxHeight ? image : await encode(context), Infinity));
  }
  bitmap.close();
  return parts;
}

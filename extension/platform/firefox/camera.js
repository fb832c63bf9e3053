// Firefox draws any part of any tab on request.
import { base64Of, QUALITY } from "../../lib/images.js";
import { api } from "../api.js";

/** @param {{tab: HeldTab}} page @param {object} [options] */
async function shoot({ tab }, options) {
  const settings = { format: "jpeg", quality: QUALITY, ...options };
  return base64Of(await /** @type {any} */ (api.tabs).captureTab(tab.browserId, settings));
}

/** @type {import("../common.js").Camera} */
export const camera = {
  viewport: (page) => shoot(page),
  unscriptableViewer: (tab) => shoot({ tab }),
  // Firefox multiplies the scale by the user's zoom.
  area: async (page, _view, rect, scale) =>
    shoot(page, { rect, scale: scale / (await api.tabs.getZoom(page.tab.browserId)) }),
};

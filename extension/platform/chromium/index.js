import { camera } from "./camera.js";
import { preload } from "./preload.js";
import { allowSeveralDownloads } from "./automatic-downloads.js";
import { fence } from "../../background/features/fence/rules-only.js";
import { sizer } from "./sizer.js";
import { inContext, isInContext } from "./context.js";
import { common } from "../common.js";

/** @type {import("../common.js").Platform} */
export const platform = {
  ...common,
  name: "chromium",
  hasDebugger: true,
  camera,
  fence,
  preload,
  sizer,
  allowSeveralDownloads,
  ...(isInContext && inContext),
};

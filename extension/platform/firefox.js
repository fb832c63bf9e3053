import { common } from "./common.js";
import { camera } from "./firefox-camera.js";

/** Firefox gives a load's failure as a bare number. @type {Record<string, string>} */
const LOAD_ERRORS = {
  2152398850: "aborted",
  2152398861: "connection refused",
  2152398862: "timed out",
  2152398864: "offline",
  2152398867: "blocked port",
  2152398868: "connection reset",
  2152398878: "unknown host",
  2152398879: "redirect loop",
  2153578529: "aborted",
};

/** @type {import("./common.js").Platform} */
export const platform = {
  ...common,
  name: "firefox",
  camera,
  describeLoadError: (error) => LOAD_ERRORS[error?.replace("Error code ", "") ?? ""] ?? common.describeLoadError(error),
  afterFailureMs: 3000,
};

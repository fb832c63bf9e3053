import { CERTIFICATE_ERRORS } from "../../lib/certificates.js";
import { common } from "../common.js";
import { emulateFocusFor, withEmulatedFocus } from "./background-rendering.js";
import { hasContexts, inContext, isInContext } from "./context.js";
import {
  debuggerEvents,
  detach,
  isAttached,
  isRefused,
  sendCommand,
  tryAttach,
  wasDismissed,
  wasRefused,
} from "./debugger.js";
import { emulator } from "./emulator.js";
import { inputSender, sendUserInput } from "./input.js";
import { camera, sizer } from "./managed.js";
import { withDebuggerAccess } from "./other-extensions.js";
import { preload, startPreload } from "./preload.js";

/** @type {Record<string, string>} */
const LOAD_ERRORS = {
  "net::ERR_CERT_AUTHORITY_INVALID": CERTIFICATE_ERRORS.issuer,
  "net::ERR_CERT_DATE_INVALID": CERTIFICATE_ERRORS.date,
  "net::ERR_CERT_COMMON_NAME_INVALID": CERTIFICATE_ERRORS.host,
};

export const devtools = {
  send: sendCommand,
  events: debuggerEvents,
  tryAttach,
  isAttached,
  wasDismissed,
  isRefused,
  wasRefused,
  detach,
  withDebuggerAccess,
  withEmulatedFocus,
  emulateFocusFor,
  inputSender,
  sendUserInput,
};

/** @type {Platform} */
export const platform = {
  ...common,
  name: "chromium",
  start: startPreload,
  devtools,
  camera,
  preload,
  sizer,
  emulator,
  emulationGaps: ["Scripts in frames of other sites see the real device, locale and time zone."],
  promptsForMultipleDownloads: true,
  describeLoadError: (error) => LOAD_ERRORS[error ?? ""] ?? common.describeLoadError(error),
  // A dialog that opened before the debugger listens would go unreported, or never be answered.
  opensBlank: true,
  hasContexts,
  worksMinimized: true,
  ...(isInContext && inContext),
};

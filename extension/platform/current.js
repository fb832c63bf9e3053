// Each browser's build points this file at its own platform.
export { platform } from "./chromium/index.js";

import { common } from "./common.js";

/** NS_BINDING_ABORTED, which Firefox gives as a number. */
const ABORTED = "2152398850";

/** @type {import("./common.js").Platform} */
export const platform = {
  ...common,
  name: "firefox",
  isAbortedLoad: (error) => error.includes(ABORTED) || common.isAbortedLoad(error),
};

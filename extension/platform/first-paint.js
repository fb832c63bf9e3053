// A browser has no picture of a tab that it has not yet painted, and no event says when it has.
import { sleep } from "../lib/time.js";

const FIRST_PAINT_MS = 5000;
const FRAME_MS = 8;

/**
 * @param {() => Promise<string>} shoot
 * @param {(error: unknown) => boolean | Promise<boolean>} isWorthRetrying
 */
export async function oncePainted(shoot, isWorthRetrying) {
  for (const until = Date.now() + FIRST_PAINT_MS; ; await sleep(FRAME_MS)) {
    try {
      return await shoot();
    } catch (error) {
      if (Date.now() > until || !(await isWorthRetrying(error))) throw error;
    }
  }
}

// A browser can't take a screenshot of a tab that it has not painted yet, and no event says when it has.
import { sleep } from "../lib/time.js";

const FIRST_PAINT_MS = 5000;
const RETRY_MS = 8;

/**
 * @param {() => Promise<string>} shoot
 * @param {(error: unknown) => boolean | Promise<boolean>} isWorthRetrying
 */
export async function retryUntilPainted(shoot, isWorthRetrying) {
  for (const until = Date.now() + FIRST_PAINT_MS; ; await sleep(RETRY_MS)) {
    try {
      return await shoot();
    } catch (error) {
      if (Date.now() > until || !(await isWorthRetrying(error))) throw error;
    }
  }
}

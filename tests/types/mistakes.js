// Mistakes that must fail the type check. tsc reports an expected error that does not come.
import { define } from "../../extension/background/hub/commands.js";

/** @param {import("../../extension/background/documents/page.js").Page} page */
export async function mistakes(page) {
  // @ts-expect-error a misspelt command
  await page.call("gate.chek");
  // @ts-expect-error a misspelt argument
  await page.call("history.go", { detla: 1 });
  // @ts-expect-error a command that is not declared
  define("tabs", { clsoe: async () => {} });
  // @ts-expect-error a result of the wrong type
  define("script", { evaluate: async () => 1 });
}

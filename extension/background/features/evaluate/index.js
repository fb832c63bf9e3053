// Runs an agent's script in the page's own world, by the first way that the page's policy leaves open.
import { platform } from "../../../platform/current.js";
import { define } from "../../hub/commands.js";
import { devtools } from "../../../platform/chromium/debugger.js";
import { hasCode, messageOf } from "../../../lib/errors.js";
import { withPage } from "../../documents/page.js";
import { programOf, readScript } from "./parse.js";

const INTERPRETER = { main: ["vendor/sval.js"] };

/** @typedef {import("../../documents/page.js").Page} Page */

/** Documents whose policy forbids `eval`. @type {WeakSet<import("../../documents/links.js").DocumentLink>} */
const withoutEval = new WeakSet();

/**
 * Compiles the script through the debugger and leaves it with the page script, which starts it behind the gate.
 * The handle is taken inside a bracket, and a handle dies with its document, so no other page sees the script.
 * @param {Page} page @param {string} body
 */
async function compileWithDebugger(page, body) {
  const objectGroup = "evaluate";
  const { result } = await page.bracket(() =>
    devtools(page.tab, "Runtime.evaluate", { expression: "this", objectGroup }),
  );
  await page.bracket(() =>
    devtools(page.tab, "Runtime.callFunctionOn", {
      objectId: result.objectId,
      functionDeclaration: `function () { this[Symbol.for("tabwarden")].compiled = async () => {${body}\n}; }`,
    }),
  );
  await devtools(page.tab, "Runtime.releaseObjectGroup", { objectGroup });
}

/** @param {Page} page @param {string} script */
async function evaluate(page, script) {
  if (!withoutEval.has(page.link)) {
    const outcome = await page.call("evaluate.run", { way: "eval", code: programOf(script) });
    if (!outcome.forbidden) return outcome;
    withoutEval.add(page.link);
  }
  const { body } = readScript(script);
  let obstacle = "";
  if (platform.hasDebugger && page.link.frameId === 0) {
    // Nothing has run yet, so if the debugger is taken or barred, the interpreter can still serve.
    obstacle = await compileWithDebugger(page, body).then(
      () => "",
      (error) => ` (${messageOf(error)})`,
    );
    if (!obstacle) {
      page.tab.note("The page forbids eval, so the script ran in the page through the browser's debugger.");
      return page.call("evaluate.run", { way: "compiled" });
    }
  }
  await page.link.load(INTERPRETER);
  const outcome = await page.call("evaluate.run", { way: "interpreter", code: body });
  page.tab.note(`The page forbids eval, so the script ran in the page through an interpreter${obstacle}.`);
  return outcome;
}

define("script", {
  async evaluate({ target, script, inList }, command) {
    const outcome = await withPage(target, command, (page) => evaluate(page, script)).catch((error) => {
      if (hasCode(error, "failed")) readScript(script); // It names the place of a syntax error, and `eval` does not.
      throw error;
    });
    if (!inList) return outcome.text;
    return `[${outcome.isText ? JSON.stringify(outcome.text) : outcome.text}]`;
  },
});

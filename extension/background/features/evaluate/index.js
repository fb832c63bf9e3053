// Runs an agent's script in the page's main world: by `eval`, or if the page's CSP forbids that, through the debugger
// or an interpreter.
import { hasCode, messageOf } from "../../../lib/errors.js";
import { platform } from "../../../platform/current.js";
import { withPage } from "../../documents/page.js";
import { define } from "../../hub/commands.js";
import { parseScript, programOf } from "./parse.js";

const INTERPRETER = { main: ["vendor/sval.js"] };

/** Documents whose CSP forbids `eval`. @type {WeakSet<DocumentLink>} */
const withoutEval = new WeakSet();

/**
 * Compiles the script through the debugger and leaves it with the page script, which starts it behind the gate.
 * The handle is taken inside a bracket, and a handle dies with its document, so no other page sees the script.
 * @param {Devtools} devtools @param {Page} page @param {string} body
 */
async function compileWithDebugger(devtools, page, body) {
  const objectGroup = "evaluate";
  const { result } = await page.bracket(() =>
    devtools.send(page.tab, "Runtime.evaluate", { expression: "this", objectGroup }),
  );
  await page.bracket(() =>
    devtools.send(page.tab, "Runtime.callFunctionOn", {
      objectId: result.objectId,
      functionDeclaration: `function () { this[Symbol.for("tabwarden")].compiled = async () => {${body}\n}; }`,
    }),
  );
  await devtools.send(page.tab, "Runtime.releaseObjectGroup", { objectGroup });
}

/** @param {Page} page @param {string} script */
async function evaluate(page, script) {
  if (!withoutEval.has(page.link)) {
    const outcome = await page.call("evaluate.run", { way: "eval", code: programOf(script) });
    if (!outcome.forbidden) return outcome;
    withoutEval.add(page.link);
  }
  const { body } = parseScript(script);
  let obstacle = "";
  if (platform.devtools && page.link.frameId === 0) {
    // Nothing has run yet, so the interpreter can still be used if the debugger is unavailable.
    obstacle = await compileWithDebugger(platform.devtools, page, body).then(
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
      if (hasCode(error, "failed")) parseScript(script); // It names the place of a syntax error, and `eval` does not.
      throw error;
    });
    if (!inList) return outcome.text;
    return `[${outcome.isText ? JSON.stringify(outcome.text) : outcome.text}]`;
  },
});

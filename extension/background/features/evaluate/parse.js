// Parses an agent's script without running it, so that it then runs exactly once.
import { messageOf } from "../../../lib/errors.js";
import { parse } from "../../../vendor/acorn.js";

/**
 * @typedef {object} Script
 * @property {string} program for `eval`: its completion value, or a promise of it, is the result
 * @property {string} body for an async function, where there is no `eval`
 */

/** @param {string} source @param {boolean} asFunctionBody */
function tryParse(source, asFunctionBody) {
  const options = { allowReturnOutsideFunction: asFunctionBody, allowAwaitOutsideFunction: asFunctionBody };
  try {
    return parse(source, { ecmaVersion: "latest", ...options });
  } catch (error) {
    return new Error(`Error: SyntaxError: ${messageOf(error)}`);
  }
}

/**
 * The expression statements that can give a statement its completion value.
 * @param {any} node @returns {import("acorn").ExpressionStatement[]}
 */
function lastExpressions(node) {
  switch (node?.type) {
    case "ExpressionStatement":
      return [node];
    case "Program":
    case "BlockStatement":
      return lastExpressions(node.body.findLast((/** @type {any} */ last) => last.type !== "EmptyStatement"));
    case "IfStatement":
      return [node.consequent, node.alternate].flatMap(lastExpressions);
    case "TryStatement":
      return [node.block, node.handler?.body].flatMap(lastExpressions);
    default:
      return [];
  }
}

/** The code to pass to `eval`. Most scripts need no parsing for that. @param {string} text */
export const programOf = (text) => (/^\s*\{|\b(await|return)\b/.test(text) ? parseScript(text).program : text);

/** @param {string} text @returns {Script} */
export function parseScript(text) {
  // As a console does, take `{a: 1}` for an object and not for a block.
  const asObject = `(${text.replace(/;\s*$/, "")}\n)`;
  const isObject = text.trimStart().startsWith("{") && !(tryParse(asObject, true) instanceof Error);
  const source = isObject ? asObject : text;
  const tree = tryParse(source, true);
  if (tree instanceof Error) throw tree;
  const body = lastExpressions(tree).reduceRight(
    (code, { start }) => `${code.slice(0, start)}return ${code.slice(start)}`,
    source,
  );
  // `await (x)` also parses as a call, so the word alone decides.
  const needsFunction =
    /\bawait\b/.test(source) || (/\breturn\b/.test(source) && tryParse(source, false) instanceof Error);
  return { body, program: needsFunction ? `(async () => {${body}\n})()` : source };
}

// The workers of all browser contexts share one list of rules, and a rule on a site's workers or on unknown tabs
// holds in them all. So each context tells the first worker its part, and that alone writes the rules.
import { api } from "../../../platform/api.js";
import { hasContexts, isInContext } from "../../../platform/chromium/context.js";
import { platform } from "../../../platform/current.js";
import { define } from "../../hub/commands.js";
import { randomHex } from "../../../lib/crypto.js";
import { messageOf } from "../../../lib/errors.js";
import { enforceAgain } from "./index.js";
import { install, ownPart, shareRules } from "./fenced-tabs.js";
import { within } from "../../../lib/time.js";

const [PART, DONE] = ["fence part ", "fence done "];
const ANSWER_MS = 8000;

/**
 * @typedef {import("./fenced-tabs.js").Part} Part
 * @typedef {{serial: string, error?: string}} Done
 */

/** A worker that fences no tab has no fenced tab's popup either. @returns {Promise<Part>} */
async function wholePart() {
  const all = ownPart().tabs.length ? [] : await api.tabs.query({});
  const part = ownPart();
  return part.tabs.length ? part : { ...part, known: all.flatMap(({ id }) => id ?? []) };
}

async function tellFirstWorker() {
  const [name, part, serial] = [await platform.identity(), await wholePart(), randomHex(8)];
  /** @type {PromiseWithResolvers<Done>} */
  const answer = Promise.withResolvers();
  /** @param {Record<string, any>} changes */
  const listener = ({ [DONE + name]: done }) => done?.newValue?.serial === serial && answer.resolve(done.newValue);
  api.storage.session.onChanged.addListener(listener);
  try {
    await api.storage.session.set({ [PART + name]: { ...part, serial } });
    const done = await within(ANSWER_MS, answer.promise);
    if (!done || done.error) throw new Error(done?.error ?? "The extension's first worker did not answer.");
  } finally {
    api.storage.session.onChanged.removeListener(listener);
  }
}

let mayHaveRules = true;

async function writeForAll() {
  const stored = /** @type {Record<string, any>} */ (await api.storage.session.get());
  const names = Object.keys(stored).flatMap((key) => (key.startsWith(PART) ? key.slice(PART.length) : []));
  /** @type {Part[]} */
  const theirs = names.map((name) => stored[PART + name]);
  /** @type {string | undefined} */
  let error;
  try {
    if (!mayHaveRules && ![ownPart(), ...theirs].some(({ tabs }) => tabs.length)) return;
    const parts = [await wholePart(), ...theirs];
    await install(parts);
    mayHaveRules = parts.some(({ tabs }) => tabs.length);
  } catch (cause) {
    error = messageOf(cause);
    throw cause;
  } finally {
    const waiting = names.filter((name) => stored[PART + name].serial !== stored[DONE + name]?.serial);
    const answers = waiting.map((name) => [DONE + name, { serial: stored[PART + name].serial, error }]);
    if (answers.length) await api.storage.session.set(Object.fromEntries(answers));
  }
}

/** @param {{names: string[]}} open */
async function keepParts({ names }) {
  const kept = new Set(names.flatMap((name) => [PART + name, DONE + name]));
  const keys = Object.keys(await api.storage.session.get());
  await api.storage.session.remove(keys.filter((key) => key.startsWith("fence ") && !kept.has(key)));
}

if (hasContexts) shareRules(isInContext ? tellFirstWorker : writeForAll);

if (hasContexts && !isInContext) {
  define("contexts", { keepOnly: keepParts });
  api.storage.session.onChanged.addListener((changes) => {
    if (Object.keys(changes).some((key) => key.startsWith(PART))) enforceAgain();
  });
}

// In Chromium, all browser contexts share one list of rules, and a rule on workers or on unknown tabs applies in each.
// So each context's background sends its part to the default profile's, which alone writes the rules.
import { randomHex } from "../../../lib/crypto.js";
import { messageOf } from "../../../lib/errors.js";
import { within } from "../../../lib/time.js";
import { api } from "../../../platform/api.js";
import { platform } from "../../../platform/current.js";
import { define } from "../../hub/commands.js";
import { applyRulesWith, install, ownPart } from "./enforce.js";

const [PART, DONE] = ["fence part ", "fence done "];
const ANSWER_MS = 8000;

/**
 * @typedef {import("./enforce.js").Part} Part
 * @typedef {{serial: string, error?: string}} Done
 */

/** This background's part. If it fences no tab, none of its tabs can be a fenced tab's popup, so all are known. @returns {Promise<Part>} */
async function wholePart() {
  const all = ownPart().tabs.length ? [] : await api.tabs.query({});
  const part = ownPart();
  return part.tabs.length ? part : { ...part, known: all.flatMap(({ id }) => id ?? []) };
}

async function sendPart() {
  const [name, part, serial] = [await platform.identity(), await wholePart(), randomHex(8)];
  /** @type {PromiseWithResolvers<Done>} */
  const answer = Promise.withResolvers();
  /** @param {Record<string, any>} changes */
  const listener = ({ [DONE + name]: done }) => done?.newValue?.serial === serial && answer.resolve(done.newValue);
  api.storage.session.onChanged.addListener(listener);
  try {
    await api.storage.session.set({ [PART + name]: { ...part, serial } });
    const done = await within(ANSWER_MS, answer.promise);
    if (!done || done.error) throw new Error(done?.error ?? "The default profile's background did not answer.");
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

/** @param {() => void} enforceAgain called in the default profile's background when another's part has changed */
export function shareRules(enforceAgain) {
  applyRulesWith(platform.isInContext ? sendPart : writeForAll);
  if (platform.isInContext) return;
  define("contexts", { keepOnly: keepParts });
  api.storage.session.onChanged.addListener((changes) => {
    if (Object.keys(changes).some((key) => key.startsWith(PART))) enforceAgain();
  });
}

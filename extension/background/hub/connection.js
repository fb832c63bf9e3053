// The websocket to the hub: finds it, proves the pairing both ways, and comes back when it is lost.
import { platform } from "../../platform/current.js";
import { handshakeProofs, randomHex } from "../../lib/crypto.js";
import { messageOf } from "../../lib/errors.js";
import { Outbox } from "./outbox.js";
import { loadPairing, profileId } from "./pairing.js";
import { sleep, within } from "../../lib/time.js";

const PROTOCOLS = [2];
const HANDSHAKE_MS = 5000;
const MAX_RETRY_MS = 1000;
const MAX_MESSAGE_BYTES = 64_000_000;

/**
 * @typedef {(message: object, mayWait: boolean) => void} Reply
 *
 * @typedef {object} Handlers
 * @property {() => object} introduce what the hub must know of this browser, read as the link opens
 * @property {(message: any, reply: Reply) => void} onMessage
 * @property {() => void} onLost
 */

/** To a hub that has proved the secret. @type {Outbox | undefined} */
let link;

/**
 * How the link stands, for the popup. `version` is the hub's.
 * @type {{phase: "unpaired" | "waiting" | "refused" | "connected", reason?: string, name?: string, version?: string, outdated?: boolean}}
 */
export let linkState = { phase: "waiting" };

/** Fires `change` when `linkState` has changed. */
export const linkChanges = new EventTarget();

/** @param {typeof linkState} state */
function setLinkState(state) {
  if (JSON.stringify(state) === JSON.stringify(linkState)) return;
  linkState = state;
  linkChanges.dispatchEvent(new Event("change"));
}

/** The next link is made with the pairing as it is by then. */
export const dropLink = () => link?.socket.close();

/** Tells the hub of an event. Without a link it is dropped: the next introduction has the state. @param {object} event */
export function emit(event) {
  link?.send(encode(event));
}

/** @param {any} message */
function encode(message) {
  const text = JSON.stringify(message);
  // A UTF-16 unit takes at most three bytes, so only a long text needs measuring.
  if (text.length > MAX_MESSAGE_BYTES / 3 && new Blob([text]).size > MAX_MESSAGE_BYTES) {
    const reason = `The result is over the limit of ${MAX_MESSAGE_BYTES} bytes. Ask for a smaller part.`;
    return JSON.stringify({ type: "reply", id: message.id, error: { code: "failed", message: reason } });
  }
  // Pages can hold halves of surrogate pairs, which are not Unicode.
  if (!text.includes("\\ud")) return text;
  return text.replace(/\\\\|\\ud[89a-f][0-9a-f]{2}/g, (escape) => (escape.length === 2 ? escape : "\ufffd"));
}

/** @param {Handlers} handlers */
export async function stayConnected(handlers) {
  const [profile, identity] = await Promise.all([profileId(), platform.identity()]);
  const introduce = () => ({ ...handlers.introduce(), profile, identity });
  for (let delay = 25; ; delay = Math.min(delay * 1.5, MAX_RETRY_MS)) {
    const pairing = await loadPairing();
    if (!pairing) setLinkState({ phase: "unpaired" });
    else if (await serveOnAnyPort(pairing, { ...handlers, introduce })) delay = 25;
    await sleep(delay);
  }
}

/** Returns whether there was a link. @param {import("./pairing.js").Pairing} pairing @param {Handlers} handlers */
async function serveOnAnyPort(pairing, handlers) {
  /** @type {string | undefined} */
  let reason;
  for (const port of pairing.ports) {
    if (!(await isListening(port))) continue;
    try {
      await serve(pairing, port, handlers);
      setLinkState({ phase: "waiting" });
      return true;
    } catch (error) {
      reason = messageOf(error);
    }
  }
  setLinkState(reason ? { phase: "refused", reason } : { phase: "waiting" });
  return false;
}

/** Browsers delay a websocket by seconds after a few failures, and a fetch not at all. @param {number} port */
function isListening(port) {
  const options = { mode: /** @type {const} */ ("no-cors"), signal: AbortSignal.timeout(HANDSHAKE_MS) };
  return fetch(`http://127.0.0.1:${port}/`, options).then(
    () => true,
    () => false,
  );
}

/**
 * Runs one connection to its end. Throws if the handshake fails.
 * @param {import("./pairing.js").Pairing} pairing @param {number} port @param {Handlers} handlers
 */
async function serve(pairing, port, handlers) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/bridge`);
  /** @type {Promise<CloseEvent>} */
  const closed = new Promise((resolve) => (socket.onclose = resolve));
  const refused = closed.then(({ reason }) => Promise.reject(new Error(reason || "the socket closed")));
  try {
    const proved = challenge(socket, pairing, port).then((proofs) => proofs.make("extension"));
    const proof = await within(HANDSHAKE_MS, Promise.race([proved, refused]));
    if (!proof) throw new Error("the server did not answer the handshake");
    // No await from here on: an event between the introduction and `link` would be lost.
    socket.send(encode({ type: "proof", proof, protocols: PROTOCOLS, ...handlers.introduce() }));
    const outbox = (link = new Outbox(socket));
    /** @type {Reply} */
    const reply = (message, mayWait) => outbox.send(encode(message), mayWait);
    let welcomed = false;
    socket.onmessage = ({ data }) => {
      const parsed = JSON.parse(data);
      if (parsed.type !== "welcome") return [parsed].flat().forEach((message) => handlers.onMessage(message, reply));
      welcomed = true;
      setLinkState({ phase: "connected", name: parsed.name, version: parsed.version, outdated: parsed.outdated });
    };
    await closed;
    if (!welcomed) await refused;
  } finally {
    socket.close();
    if (link?.socket === socket) {
      link = undefined;
      handlers.onLost();
    }
  }
}

/**
 * Has the server prove the secret, and returns the maker of our own proofs.
 * @param {WebSocket} socket @param {{name: string, secret: string}} pairing @param {number} port
 */
export async function challenge(socket, pairing, port) {
  await new Promise((resolve) => (socket.onopen = resolve));
  const nonce = randomHex(16);
  socket.send(JSON.stringify({ type: "hello", name: pairing.name, nonce }));
  const answer = JSON.parse(await new Promise((resolve) => (socket.onmessage = ({ data }) => resolve(data))));
  const proofs = await handshakeProofs(pairing.secret, port, nonce, String(answer.nonce));
  if (!(await proofs.check("hub", String(answer.proof)))) {
    throw new Error("the server could not prove the pairing secret");
  }
  return proofs;
}

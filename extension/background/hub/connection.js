// The WebSocket to the hub: finds the hub, proves the pairing in both directions, and reconnects.
import { handshakeProofs, randomHex } from "../../lib/crypto.js";
import { Emitter } from "../../lib/emitter.js";
import { messageOf } from "../../lib/errors.js";
import { sleep, within } from "../../lib/time.js";
import { platform } from "../../platform/current.js";
import { Outbox } from "./outbox.js";
import { loadPairing, profileId } from "./pairing.js";

const HANDSHAKE_MS = 5000;
const MAX_RETRY_MS = 1000;
const MAX_MESSAGE_BYTES = 64_000_000;

/**
 * @typedef {(message: object, mayWait: boolean) => void} Reply
 *
 * @typedef {object} Handlers
 * @property {() => object} introduce what the hub must know of this browser, read as the connection opens
 * @property {(message: any, reply: Reply) => void} onMessage
 * @property {() => void} onLost
 */

/** Set while we are connected to a hub that has proved the secret. @type {Outbox | undefined} */
let outbox;

/**
 * The connection's state, for the toolbar popup.
 * @type {{phase: "unpaired" | "waiting" | "refused" | "connected", reason?: string, name?: string}}
 */
export let connectionState = { phase: "waiting" };

export const connectionChanged = new Emitter();

/** @param {typeof connectionState} state */
function setState(state) {
  if (JSON.stringify(state) === JSON.stringify(connectionState)) return;
  connectionState = state;
  connectionChanged.emit();
}

/** Reconnects with the current pairing. */
export const reconnect = () => outbox?.socket.close();

/** Sends an event to the hub. Without a connection it is dropped, since the next introduction carries the state. @param {object} event */
export function sendToHub(event) {
  outbox?.send(encode(event));
}

/** @param {any} message */
function encode(message) {
  const text = JSON.stringify(message);
  // A UTF-16 unit takes at most three bytes, so only a long text needs measuring.
  if (text.length > MAX_MESSAGE_BYTES / 3 && new Blob([text]).size > MAX_MESSAGE_BYTES) {
    const reason = `The result is over the limit of ${MAX_MESSAGE_BYTES} bytes. Ask for a smaller part.`;
    return JSON.stringify({ type: "reply", id: message.id, error: { code: "failed", message: reason } });
  }
  // Pages can contain lone surrogates, which are not valid Unicode.
  if (!text.includes("\\ud")) return text;
  return text.replace(/\\\\|\\ud[89a-f][0-9a-f]{2}/g, (escape) => (escape.length === 2 ? escape : "\ufffd"));
}

/** @param {Handlers} handlers */
export async function stayConnected(handlers) {
  const [profile, identity] = await Promise.all([profileId(), platform.identity()]);
  const introduce = () => ({ ...handlers.introduce(), profile, identity });
  for (let delay = 25; ; delay = Math.min(delay * 1.5, MAX_RETRY_MS)) {
    const pairing = await loadPairing();
    if (!pairing) setState({ phase: "unpaired" });
    else if (await serveOnAnyPort(pairing, { ...handlers, introduce })) delay = 25;
    await sleep(delay);
  }
}

/** Returns whether a connection was made. @param {import("./pairing.js").Pairing} pairing @param {Handlers} handlers */
async function serveOnAnyPort(pairing, handlers) {
  /** @type {string | undefined} */
  let reason;
  for (const port of pairing.ports) {
    if (!(await isListening(port))) continue;
    try {
      await serve(pairing, port, handlers);
      setState({ phase: "waiting" });
      return true;
    } catch (error) {
      reason = messageOf(error);
    }
  }
  setState(reason ? { phase: "refused", reason } : { phase: "waiting" });
  return false;
}

/** Probes with `fetch`, since browsers delay a WebSocket by seconds after a few failures. @param {number} port */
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
    // No await from here on: an event between the introduction and `outbox` would be lost.
    socket.send(encode({ type: "proof", proof, ...handlers.introduce() }));
    const own = (outbox = new Outbox(socket));
    /** @type {Reply} */
    const reply = (message, mayWait) => own.send(encode(message), mayWait);
    let welcomed = false;
    socket.onmessage = ({ data }) => {
      const parsed = JSON.parse(data);
      if (parsed.type !== "welcome") return [parsed].flat().forEach((message) => handlers.onMessage(message, reply));
      welcomed = true;
      setState({ phase: "connected", name: parsed.name });
    };
    await closed;
    if (!welcomed) await refused;
  } finally {
    socket.close();
    if (outbox?.socket === socket) {
      outbox = undefined;
      handlers.onLost();
    }
  }
}

/**
 * Checks that the server knows the secret, and returns the object that makes our own proofs.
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

// The websocket to the hub: finds it, proves the pairing both ways, and comes back when it is lost.
import { handshakeProofs, randomHex } from "./crypto.js";
import { messageOf } from "./errors.js";
import { loadPairing } from "./pairing.js";
import { sleep, within } from "./time.js";

const PROTOCOLS = [1];
const HANDSHAKE_MS = 5000;
const MAX_RETRY_MS = 1000;
const MAX_MESSAGE_LENGTH = 20_000_000;

/**
 * @typedef {object} Handlers
 * @property {() => object} introduce what the hub must know of this browser, read as the link opens
 * @property {(message: any, reply: (message: object) => void) => void} onMessage
 * @property {() => void} onLost
 */

/** The socket of a hub that has proved the secret. @type {WebSocket | undefined} */
let link;

/** Tells the hub of an event. Without a link it is dropped: the next introduction has the state. @param {object} event */
export function emit(event) {
  link?.send(encode(event));
}

/** @param {any} message */
function encode(message) {
  const text = JSON.stringify(message);
  if (text.length > MAX_MESSAGE_LENGTH) {
    const reason = `The result is over the limit of ${MAX_MESSAGE_LENGTH} characters. Ask for a smaller part.`;
    return JSON.stringify({ type: "reply", id: message.id, error: { code: "failed", message: reason } });
  }
  // Pages can hold halves of surrogate pairs, which are not Unicode.
  if (!text.includes("\\ud")) return text;
  return text.replace(/\\\\|\\ud[89a-f][0-9a-f]{2}/g, (escape) => (escape.length === 2 ? escape : "\ufffd"));
}

/** @param {Handlers} handlers */
export async function stayConnected(handlers) {
  for (let delay = 25; ; delay = Math.min(delay * 1.5, MAX_RETRY_MS)) {
    const pairing = await loadPairing();
    for (const port of pairing.ports) {
      if (!(await isListening(port))) continue;
      try {
        await serve(pairing, port, handlers);
        delay = 25;
        break;
      } catch (error) {
        console.warn(`No link on port ${port}: ${messageOf(error)}`);
      }
    }
    await sleep(delay);
  }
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
    const proof = await within(HANDSHAKE_MS, Promise.race([challenge(socket, pairing, port), refused]));
    if (!proof) throw new Error("the server did not answer the handshake");
    // No await from here on: an event between the introduction and `link` would be lost.
    socket.send(encode({ type: "proof", proof, protocols: PROTOCOLS, ...handlers.introduce() }));
    link = socket;
    /** @param {object} message */
    const reply = (message) => socket.readyState === WebSocket.OPEN && socket.send(encode(message));
    let welcomed = false;
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.type === "welcome") welcomed = true;
      else handlers.onMessage(message, reply);
    };
    await closed;
    if (!welcomed) await refused;
  } finally {
    socket.close();
    if (link === socket) {
      link = undefined;
      handlers.onLost();
    }
  }
}

/**
 * Has the server prove the secret, and returns our own proof.
 * @param {WebSocket} socket @param {import("./pairing.js").Pairing} pairing @param {number} port
 */
async function challenge(socket, pairing, port) {
  await new Promise((resolve) => (socket.onopen = resolve));
  const nonce = randomHex(16);
  socket.send(JSON.stringify({ type: "hello", name: pairing.name, nonce }));
  const answer = JSON.parse(await new Promise((resolve) => (socket.onmessage = ({ data }) => resolve(data))));
  const proofs = await handshakeProofs(pairing.secret, port, nonce, String(answer.nonce));
  if (!(await proofs.check("hub", String(answer.proof)))) {
    throw new Error("the server could not prove the pairing secret");
  }
  return proofs.make("extension");
}

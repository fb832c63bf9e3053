// Pairing by a one-use code. The code is the secret of one handshake, from which both sides derive the lasting one.
import { digestHex } from "../../lib/crypto.js";
import { messageOf } from "../../lib/errors.js";
import { within } from "../../lib/time.js";
import { platform } from "../../platform/current.js";
import { heldTabs } from "../tabs/held-tabs.js";
import { challenge, reconnect } from "./connection.js";
import { savePairing } from "./pairing.js";

const ANSWER_MS = 10_000;

/** A code is the hub's port, then 16 letters and digits in Crockford's base 32. @param {string} typed */
function readCode(typed) {
  const text = typed
    .toUpperCase()
    .replace(/[\s\p{Pd}]/gu, "")
    .replace(/O/g, "0")
    .replace(/[IL]/g, "1");
  const parts = text.match(/^([23]\d{4})([0-9A-Z]{16})$/);
  if (!parts) throw new Error("That is not a whole code. It looks like 21345-ABCD-EFGH-JKMN-PQRS.");
  return { port: Number(parts[1]), word: parts[2] };
}

/** @param {WebSocket} socket @param {number} port @param {string} word */
async function redeem(socket, port, word) {
  const proofs = await challenge(socket, { name: "", secret: await digestHex(word) }, port);
  // Made first: the hub closes the socket right after its answer, and a later `await` would lose the race with that.
  const secret = await proofs.make("pairing");
  socket.send(JSON.stringify({ type: "redeem", proof: await proofs.make("extension"), platform: platform.name }));
  const { name, ports } = JSON.parse(await new Promise((resolve) => (socket.onmessage = ({ data }) => resolve(data))));
  return { version: /** @type {const} */ (1), name, ports, secret };
}

/** @param {string} typed */
export async function pairByCode(typed) {
  const { port, word } = readCode(typed);
  const socket = new WebSocket(`ws://127.0.0.1:${port}/bridge`);
  /** @type {Promise<never>} */
  const refused = new Promise((_, reject) => {
    socket.onclose = ({ reason }) => reject(new Error(reason || "Tabwarden is not waiting for it"));
  });
  try {
    const pairing = await within(ANSWER_MS, Promise.race([redeem(socket, port, word), refused]));
    if (!pairing) throw new Error("no answer came");
    await savePairing(pairing);
  } catch (error) {
    const advice = "Check it, or get a new one with “tabwarden setup --code”.";
    throw new Error(`The code did not work: ${messageOf(error)}. ${advice}`, { cause: error });
  } finally {
    socket.close();
  }
  for (const tab of heldTabs()) tab.release("taken back"); // They belong to the old pairing.
  reconnect();
}

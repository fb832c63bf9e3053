// Random ids, digests, and the proofs of the handshake with the hub.

/** @param {ArrayBuffer | Uint8Array} bytes */
const toHex = (bytes) => Array.from(new Uint8Array(bytes), (b) => b.toString(16).padStart(2, "0")).join("");

/** @param {string} hex */
const fromHex = (hex) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));

/** @param {number} bytes */
export const randomHex = (bytes) => toHex(crypto.getRandomValues(new Uint8Array(bytes)));

/** The name of the event that lowers the input shield in a document. A page can't guess it. */
export const shieldPassword = () => `tabwarden:${randomHex(16)}`;

/** @param {string} text */
export const digestHex = async (text) => toHex(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));

/**
 * Makes and checks the proofs of one handshake; the Rust core computes the same.
 * @param {string} secret in hex @param {number} port @param {string} extensionNonce @param {string} hubNonce
 */
export async function handshakeProofs(secret, port, extensionNonce, hubNonce) {
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", fromHex(secret), algorithm, false, ["sign", "verify"]);
  /** @param {string} role */
  const transcript = (role) =>
    new TextEncoder().encode(["tabwarden-bridge", role, port, extensionNonce, hubNonce].join("\n"));
  return {
    /** @param {string} role */
    make: async (role) => toHex(await crypto.subtle.sign("HMAC", key, transcript(role))),
    /** @param {string} role @param {string} proof */
    check: (role, proof) => crypto.subtle.verify("HMAC", key, fromHex(proof), transcript(role)),
  };
}

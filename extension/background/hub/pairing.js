// What this browser shares with the hub: written into the build by `tabwarden setup`, or agreed by a one-use code.
import { api } from "../../platform/api.js";
import { randomHex } from "../../lib/crypto.js";

/**
 * @typedef {object} Pairing
 * @property {1} version
 * @property {string} name the pairing's name at the hub
 * @property {string} secret in hex
 * @property {number[]} ports the hub listens on the first of these that is free
 * @property {boolean} [launched] whether Tabwarden started this browser
 */

/** One that was agreed by code comes first. A build for sharing has none of its own. @returns {Promise<Pairing | null>} */
export async function loadPairing() {
  const { pairing } = await api.storage.local.get("pairing");
  return /** @type {Pairing | undefined} */ (pairing) ?? (await fetch(api.runtime.getURL("pairing.json"))).json();
}

/** @param {Pairing} pairing */
export const savePairing = (pairing) => api.storage.local.set({ pairing });

/** Tells this profile from others that run the same build, and so have the same secret. */
export async function profileId() {
  const { profile = randomHex(16) } = await api.storage.local.get("profile");
  await api.storage.local.set({ profile });
  return profile;
}

import { api } from "../platform/api.js";

/**
 * @typedef {object} Pairing
 * @property {1} version
 * @property {string} name the browser's name at the hub
 * @property {string} secret in hex
 * @property {number[]} ports the hub listens on the first of these that is free
 */

/** @returns {Promise<Pairing>} */
export async function loadPairing() {
  const response = await fetch(api.runtime.getURL("pairing.json"));
  return response.json();
}

// Sends messages to the hub in order. A small WebSocket message costs mostly overhead, so replies that may wait are
// batched.

const WAIT_MS = 3;
const MAX_WAITING_LENGTH = 65_536;

export class Outbox {
  /** @type {string[]} */ #waiting = [];
  #length = 0;
  #timer = 0;

  /** @param {WebSocket} socket */
  constructor(socket) {
    this.socket = socket;
  }

  /** A message that may not wait flushes the batch. @param {string} json */
  send(json, mayWait = false) {
    this.#waiting.push(json);
    this.#length += json.length;
    if (mayWait && this.#length < MAX_WAITING_LENGTH) this.#timer ||= setTimeout(() => this.#flush(), WAIT_MS);
    else this.#flush();
  }

  #flush() {
    const all = this.#waiting.splice(0);
    if (this.#timer) clearTimeout(this.#timer);
    this.#timer = this.#length = 0;
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(all.length > 1 ? `[${all.join()}]` : all[0]);
  }
}

// Sends messages to the hub in order. Most of what a small one costs is paid for its frame, in the browser and in the
// hub, so replies that may wait share one.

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

  /** One that may not wait takes those before it along. @param {string} json */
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

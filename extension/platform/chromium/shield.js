// Raises the input shield (page/input/shield.js) in all current and new documents of one tab, through the debugger.
// Unlike a content script, this reaches every frame, and no other tab.
import { within } from "../../lib/time.js";
import { api, injectScript, readFile } from "../api.js";
import { debuggerStateOf, sendCommand } from "./debugger.js";

const WORLD = "Tabwarden";
/** How long to wait for a frame. One that is busy for longer can't handle input meanwhile either. */
const FRAME_MS = 1000;
/** The shield ends by itself after this long, in case the background is killed. */
const EXPIRY_MS = 30_000;
const ATTACH = { autoAttach: true, waitForDebuggerOnStart: true, flatten: true, filter: [{ type: "iframe" }] };

/** The shield's source. It runs in each document, in its own isolated world and before the page's scripts. */
const SHIELD = readFile("page/input/shield.js");

/** @param {string} password */
const lowerShield = (password) => dispatchEvent(new Event(password));

/** @param {string} source */
const everywhere = (source) => ({ source, worldName: WORLD, runImmediately: true });

export class DebuggerShield {
  /** True from `begin` until the debugger detaches. */
  isUp = false;
  /** The pending id of our script, by session: the top frame's, and each out-of-process frame's. @type {Map<string | undefined, Promise<any>>} */
  #scripts = new Map();
  #hasEnded = false;
  #shieldSource = "";

  /** @param {HeldTab} tab @param {string} password */
  constructor(tab, password) {
    this.tab = tab;
    this.password = password;
  }

  /** @param {chrome.debugger.Debuggee} source */
  #onDetach = ({ tabId }) => void (tabId === this.tab.browserId && (this.isUp = false));

  /** Lowers the shield after the debugger has detached. It would otherwise stay up until it expires. */
  #lowerByScript = () => injectScript(this.tab, "all", { func: lowerShield, args: [this.password] });

  /** @param {string | undefined} sessionId @param {string} method @param {Record<string, unknown>} [params] @returns {Promise<any>} */
  #send(sessionId, method, params) {
    const sent = api.debugger.sendCommand({ tabId: this.tab.browserId, sessionId }, method, params);
    return sessionId ? sent.catch(() => ({})) : sent; // Frames come and go.
  }

  /** @param {string | undefined} sessionId */
  #enter(sessionId) {
    const raise = `raiseShield(${Date.now() + EXPIRY_MS}).lowerOn(${JSON.stringify(this.password)})`;
    const source = everywhere(`${this.#shieldSource}\n${raise}`);
    const steps = [
      this.#send(sessionId, "Page.addScriptToEvaluateOnNewDocument", source),
      this.#send(sessionId, "Page.enable"),
      this.#send(sessionId, "Target.setAutoAttach", ATTACH),
    ];
    const added = Promise.all(steps).then(([script]) => script);
    this.#scripts.set(sessionId, added);
  }

  /** @param {chrome.debugger.DebuggerSession} source @param {string} method @param {any} params */
  #onEvent = ({ tabId }, method, params) => {
    if (tabId !== this.tab.browserId || method !== "Target.attachedToTarget") return;
    if (!this.#hasEnded) this.#enter(params.sessionId);
    this.#send(params.sessionId, "Runtime.runIfWaitingForDebugger");
  };

  /** Chromium delays these commands during a navigation, so none is under way when this returns. */
  async begin() {
    this.#shieldSource = await SHIELD;
    await debuggerStateOf(this.tab).shieldEnding;
    await sendCommand(this.tab, "Page.enable");
    if (this.#hasEnded) return;
    api.debugger.onEvent.addListener(this.#onEvent);
    api.debugger.onDetach.addListener(this.#onDetach);
    this.isUp = true;
    this.#enter(undefined);
    // Each answer may add more frames to the map, and the loop reaches those too.
    for (const [sessionId, entered] of this.#scripts) await (sessionId ? within(FRAME_MS, entered) : entered);
  }

  /** Resolves once the current page takes input again. A page that is loading does so when it commits. */
  async end() {
    this.#hasEnded = true;
    if (!this.#scripts.size) return;
    const leaving = [...this.#scripts].map(async ([sessionId, entered]) => {
      /** @param {any} script */
      const remove = ({ identifier }) =>
        this.#send(sessionId, "Page.removeScriptToEvaluateOnNewDocument", { identifier });
      const removed = remove(await entered);
      const lifting = everywhere(`(${lowerShield})(${JSON.stringify(this.password)})`);
      await Promise.all([
        removed,
        this.#send(sessionId, "Page.addScriptToEvaluateOnNewDocument", lifting).then(remove),
      ]);
    });
    const ending = Promise.allSettled([leaving[0], within(FRAME_MS, Promise.allSettled(leaving))])
      .then(() => this.#send(undefined, "Target.setAutoAttach", { autoAttach: false, waitForDebuggerOnStart: false }))
      .catch(() => (this.isUp = false))
      .then(() => (this.isUp ? undefined : within(FRAME_MS, this.#lowerByScript())))
      .catch(() => {}) // The tab has closed.
      .finally(() => {
        api.debugger.onEvent.removeListener(this.#onEvent);
        api.debugger.onDetach.removeListener(this.#onDetach);
      });
    debuggerStateOf(this.tab).shieldEnding = ending;
    await within(FRAME_MS, ending);
  }
}

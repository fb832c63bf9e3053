// The debugger sends input to a tab, not to a document. So while it is on its way, every document of the tab,
// present or to come, swallows trusted input, except the one that is given the password.
import { api } from "../api.js";
import { randomHex } from "../../lib/crypto.js";
import { devtools } from "./debugger.js";
import { within } from "../../lib/time.js";

const WORLD = "Tabwarden";
/** A frame that is busy for longer takes no input meanwhile either. */
const FRAME_MS = 1000;
/** Should the background die, the user gets the tab's input back all the same. */
const EXPIRY_MS = 30_000;
const ATTACH = { autoAttach: true, waitForDebuggerOnStart: true, flatten: true, filter: [{ type: "iframe" }] };

/** Runs in each document, in a world of its own and ahead of the page's scripts. @param {string} password @param {number} expiry */
function raiseShield(password, expiry) {
  const lowered = new AbortController();
  const options = { capture: true, signal: lowered.signal };
  const pointer = ["over", "enter", "move", "down", "up"].flatMap((type) => [`pointer${type}`, `mouse${type}`]);
  const others = [
    "click",
    "dblclick",
    "keydown",
    "keypress",
    "keyup",
    "beforeinput",
    "textInput",
    "paste",
    "copy",
    "cut",
  ];
  /** @param {Event} event */
  function swallow(event) {
    if (!event.isTrusted || Date.now() > expiry) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  for (const type of [...pointer, ...others]) addEventListener(type, swallow, options);
  for (const type of [password, "pagehide"])
    addEventListener(type, (event) => (type === password || event.isTrusted) && lowered.abort(), options);
}

/** @param {string} password */
const lowerShield = (password) => dispatchEvent(new Event(password));

/** @param {Function} script @param {unknown[]} args */
const everywhere = (script, ...args) => ({
  source: `(${script})(...${JSON.stringify(args)})`,
  worldName: WORLD,
  runImmediately: true,
});

/** The end of each tab's last shield. @type {WeakMap<import("../../background/tabs/held-tabs.js").HeldTab, Promise<unknown>>} */
const endings = new WeakMap();

export class InputShield {
  /** From its beginning until the debugger leaves the tab. */
  isUp = false;
  /** For the top and each frame in another process: what gives its script's id. @type {Map<string | undefined, Promise<any>>} */
  #scripts = new Map();
  #hasEnded = false;

  /** @param {import("../../background/tabs/held-tabs.js").HeldTab} tab */
  constructor(tab, password = `tabwarden:${randomHex(16)}`) {
    this.tab = tab;
    this.password = password;
  }

  /** @param {chrome.debugger.Debuggee} source */
  #onDetach = ({ tabId }) => void (tabId === this.tab.browserId && (this.isUp = false));

  /** Without the debugger, the documents that are shielded already would stay so until the expiry. */
  #lowerByScript() {
    const target = { tabId: this.tab.browserId, allFrames: true };
    const script = { target, func: lowerShield, args: /** @type {[string]} */ ([this.password]) };
    return api.scripting.executeScript({ ...script, injectImmediately: true });
  }

  /** @param {string | undefined} sessionId @param {string} method @param {Record<string, unknown>} [params] @returns {Promise<any>} */
  #send(sessionId, method, params) {
    const sent = api.debugger.sendCommand({ tabId: this.tab.browserId, sessionId }, method, params);
    return sessionId ? sent.catch(() => ({})) : sent; // Frames come and go.
  }

  /** @param {string | undefined} sessionId */
  #enter(sessionId) {
    const source = everywhere(raiseShield, this.password, Date.now() + EXPIRY_MS);
    const steps = [
      this.#send(sessionId, "Page.addScriptToEvaluateOnNewDocument", source),
      this.#send(sessionId, "Page.enable"),
      this.#send(sessionId, "Target.setAutoAttach", ATTACH),
    ];
    this.#scripts.set(
      sessionId,
      Promise.all(steps).then(([script]) => script),
    );
  }

  /** @param {chrome.debugger.DebuggerSession} source @param {string} method @param {any} params */
  #onEvent = ({ tabId }, method, params) => {
    if (tabId !== this.tab.browserId || method !== "Target.attachedToTarget") return;
    if (!this.#hasEnded) this.#enter(params.sessionId);
    this.#send(params.sessionId, "Runtime.runIfWaitingForDebugger");
  };

  /** The browser holds these commands back during a navigation, so none is under way when this returns. */
  async begin() {
    await endings.get(this.tab);
    await devtools(this.tab, "Page.enable");
    if (this.#hasEnded) return;
    api.debugger?.onEvent.addListener(this.#onEvent);
    api.debugger.onDetach.addListener(this.#onDetach);
    this.isUp = true;
    this.#enter(undefined);
    // Each answer may bring further frames, which the loop then meets.
    for (const [sessionId, entered] of this.#scripts) await (sessionId ? within(FRAME_MS, entered) : entered);
  }

  /** Resolves once a page that stays hears again. One that is loading does so as it arrives. */
  async end() {
    this.#hasEnded = true;
    if (!this.#scripts.size) return;
    const leaving = [...this.#scripts].map(async ([sessionId, entered]) => {
      /** @param {any} script */
      const remove = ({ identifier }) =>
        this.#send(sessionId, "Page.removeScriptToEvaluateOnNewDocument", { identifier });
      const removed = remove(await entered);
      const lifting = everywhere(lowerShield, this.password);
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
    endings.set(this.tab, ending);
    await within(FRAME_MS, ending);
  }
}

import { api } from "./api.js";
import { sizer } from "./window-sizer.js";

const WAKE_S = 3;

/**
 * All that differs between browsers. Each platform starts from `common` and replaces what it must.
 * @typedef {typeof common & {camera: import("../background/features/screenshots/index.js").Camera, preload: import("../background/documents/early-scripts.js").Preload}} Platform
 */
export const common = {
  name: "",

  /** Whether `api.debugger` exists. */
  hasDebugger: false,

  /** Whether `api.downloads` exists. */
  hasDownloads: true,

  /** From now on, lets the pages of held tabs start one download after another. */
  allowSeveralDownloads() {},

  sizer,

  /** How long after a page has come the access to its site may follow. */
  lateAccessMs: 0,

  /** Whether a new tab must start blank. */
  opensBlank: false,

  /**
   * Called for each command, so that a hidden page is not suspended under it.
   * @type {(link: import("../background/documents/links.js").DocumentLink) => void}
   */
  keepRunning() {},

  /** Only where rules can be bound to a tab. @type {import("../background/features/fence/fenced-tabs.js").FencePlatform | undefined} */
  fence: undefined,

  /** How the browser's `webRequest` behaves. */
  requests: {
    /** Those that can become a download. @type {`${chrome.webRequest.ResourceType}`[]} */
    types: ["main_frame", "sub_frame", "other"],
    /** Whether a response waits for our listener, which can cancel it. */
    canCancel: false,
    canCancelChallenge: true,
    namesInitiator: true,
    /** Whether it goes on by itself with a download whose connection broke, and says when it gives up. */
    resumesDownloads: true,
  },

  /**
   * What an error page's own URL says, in a browser that may tell of the failure in no other way.
   * @type {((url: string) => {url: string | null, error: string} | undefined) | undefined}
   */
  errorInUrl: undefined,

  /**
   * Whether a navigation error means that no new page came (a download, a 204, a later navigation).
   * @type {(error: string) => boolean}
   */
  isAbortedLoad: (error) => /abort|cancel/i.test(error),

  /** @type {(error: string | undefined) => string} */
  describeLoadError: (error) => error ?? "the browser gave no reason",

  /**
   * How long after a failed load its sequel may come. Firefox commits the error page afterwards, and
   * aborts a load that it then starts again in another process.
   */
  afterFailureMs: 0,

  /** @type {(id: number) => Promise<chrome.downloads.DownloadItem | undefined>} */
  findDownload: async (id) => (await api.downloads?.search({ id }))?.[0],

  /** Whether a download's file has the name that its site gave it. */
  namesDownloads: true,

  /** The identity that all tabs of this background have, if they have one. @type {() => Promise<string | undefined>} */
  identity: async () => undefined,

  /** For what is this background's alone, where several run. */
  storage: {
    /** @type {(key: string) => Promise<Record<string, unknown>>} */
    get: (key) => api.storage.local.get(key),
    /** @type {(values: Record<string, unknown>) => Promise<void>} */
    set: (values) => api.storage.local.set(values),
  },

  /** A value that outlives the background but not the browser. */
  runMarker: {
    /** @type {() => Promise<unknown>} */
    get: async () => (await api.storage.session.get("run")).run,
    /** @type {(run: string) => Promise<void>} */
    set: (run) => api.storage.session.set({ run }),
  },

  /** Keeps the background loaded, and has the browser wake it if it is unloaded all the same. */
  stayAwake() {
    setInterval(() => api.runtime.getPlatformInfo(), 20_000);
    // After the extension's process is killed, only an event starts it again. For an extension from its store,
    // Chrome raises the period to 30 s.
    api.alarms.create("wake", { periodInMinutes: WAKE_S / 60 });
  },
};

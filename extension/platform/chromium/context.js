// In a Chromium that Tabwarden launched, each identity is a browser context, with a worker and a link of its own.
// This is what differs in such a worker. See docs/identities.md.
import { api } from "../api.js";

/** Whether other workers may run beside this one. They all share `storage.local`, `storage.session` and the rules. */
export const hasContexts = api.runtime.getManifest().incognito === "split";
export const isInContext = hasContexts && api.extension.inIncognitoContext;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const answerTo = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @type {Promise<IDBDatabase> | undefined} */
let database;

/** @param {IDBTransactionMode} mode */
async function items(mode) {
  if (!database) {
    const opening = indexedDB.open("context");
    opening.onupgradeneeded = () => opening.result.createObjectStore("items");
    database = answerTo(opening);
  }
  return (await database).transaction("items", mode).objectStore("items");
}

/** IndexedDB is the context's alone, and ends with it. @type {import("../common.js").Platform["storage"]} */
const storage = {
  get: async (key) => ({ [key]: await answerTo((await items("readonly")).get(key)) }),
  async set(values) {
    const store = await items("readwrite");
    await Promise.all(Object.entries(values).map(([key, value]) => answerTo(store.put(value, key))));
  },
};

/** The hub names the identity in the URL of the context's first tab. A window that the user opens has none. @returns {Promise<string>} */
function nameInFirstTab() {
  const start = `${api.runtime.getURL("platform/chromium-context.html")}#`;
  return new Promise((resolve) => {
    async function look() {
      const urls = (await api.tabs.query({})).map((tab) => tab.pendingUrl ?? tab.url);
      const url = urls.find((each) => each?.startsWith(start));
      if (!url) return;
      api.tabs.onUpdated.removeListener(look);
      resolve(url.slice(start.length));
    }
    api.tabs.onUpdated.addListener(look);
    look();
  });
}

/** @type {Promise<string> | undefined} */
let name;

async function findName() {
  const identity = (await storage.get("identity")).identity ?? (await nameInFirstTab());
  await storage.set({ identity });
  return /** @type {string} */ (identity);
}

/** `downloads.search` finds none of a context's, so its events are all that we have. @type {Map<number, chrome.downloads.DownloadItem>} */
const downloads = new Map();
const MAX_DOWNLOADS = 1000;

function followDownloads() {
  api.downloads?.onCreated.addListener((item) => {
    downloads.set(item.id, { ...item });
    if (downloads.size > MAX_DOWNLOADS) downloads.delete(downloads.keys().next().value ?? 0);
  });
  api.downloads?.onChanged.addListener(({ id, ...changes }) => {
    const values = Object.entries(changes).map(([key, { current }]) => [key, current]);
    Object.assign(downloads.get(id) ?? {}, Object.fromEntries(values));
  });
}

if (isInContext) followDownloads();

/** @type {Partial<import("../common.js").Platform>} */
export const inContext = {
  storage,
  identity: () => (name ??= findName()),
  runMarker: { get: async () => (await storage.get("run")).run, set: (run) => storage.set({ run }) },
  findDownload: async (id) => downloads.get(id),
  namesDownloads: false,
  // The hub has allowed them all.
  allowSeveralDownloads() {},
};

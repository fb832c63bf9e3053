// Reads this origin's IndexedDB, and never creates or upgrades a database.
(() => {
  const MAX_DEPTH = 30;

  /** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
  const answerTo = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(new Error(request.error?.message));
    });

  /** Converts a value to JSON data, with readable forms of what JSON would lose. @param {any} value @param {unknown[]} ancestors @returns {unknown} */
  function plain(value, ancestors = []) {
    if (typeof value === "bigint" || (typeof value === "number" && !isFinite(value))) return String(value);
    if (typeof value !== "object" || value === null) return value ?? null;
    if (ancestors.includes(value)) return "[Circular]";
    if (ancestors.length === MAX_DEPTH) return "[Nested too deeply]";
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    /** @param {unknown} item */
    const inner = (item) => plain(item, [...ancestors, value]);
    if (kind === "Date") return value.toJSON();
    if (kind === "Array" || kind === "Set" || kind === "Map") return Array.from(value, inner);
    if (kind === "Object") return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item)]));
    const size = value.byteLength ?? value.size;
    return size === undefined ? String(value) : `[${kind}, ${size} bytes]`;
  }

  async function databases() {
    const found = await window.indexedDB.databases();
    return Array.from(found, ({ name = "", version }) => ({ name, version }));
  }

  warden.define("indexedDb", {
    list: (_args, run) => run.after(databases()),

    async read({ dbName, storeName, limit }, run) {
      const names = (await run.after(databases())).map(({ name }) => name);
      if (!names.includes(dbName)) return { error: `Database not found: ${dbName}`, databases: names };
      const opening = window.indexedDB.open(dbName);
      opening.onupgradeneeded = () => opening.transaction?.abort(); // The database was deleted meanwhile.
      const opened = answerTo(opening);
      try {
        const database = await run.after(opened);
        const stores = Array.from(database.objectStoreNames);
        if (!stores.includes(storeName)) return { error: `Store not found: ${storeName}`, stores };
        const store = database.transaction(storeName).objectStore(storeName);
        const [total, keys, values] = await run.after(
          Promise.all([
            answerTo(store.count()),
            answerTo(store.getAllKeys(null, limit)),
            answerTo(store.getAll(null, limit)),
          ]),
        );
        // Firefox returns main-world objects, whose maps and sets the isolated world can't iterate.
        const ours = structuredClone(values);
        const records = Array.from(keys, (key, index) => ({ key: plain(key), value: plain(ours[index]) }));
        return { database: dbName, store: storeName, count: records.length, total, records };
      } finally {
        // An open connection would block the page's own upgrades.
        opened.then(
          (database) => database.close(),
          () => {},
        );
      }
    },
  });
})();

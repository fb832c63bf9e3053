// Records this document's console messages and uncaught errors.
(() => {
  /** @type {Channel & {patching: Patching}} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  if (!channel?.isFirst("console")) return;
  const MAX_ENTRIES = 2000;
  const MAX_LENGTH = 2000;
  const MAX_VALUES = 500;
  const LEVELS = { log: "log", debug: "log", info: "info", warn: "warn", error: "error" };

  /** Undefined until recording starts. @type {{level: string, message: string, time: number}[] | undefined} */
  let entries;
  let dropped = 0;
  let isRecording = false;

  /** Formats a logged value. The output is bounded, since pages log whole stores. @param {unknown} value */
  function show(value) {
    if (value instanceof Error || typeof value !== "object") return String(value);
    const seen = new Set();
    let left = MAX_VALUES;
    /** @param {string} _key @param {any} item */
    function replace(_key, item) {
      if (--left < 0) return undefined;
      if (typeof item === "bigint" || item instanceof Error) return String(item);
      if (typeof item !== "object" || item === null) return item;
      if (item instanceof Node) return `<${item.nodeName.toLowerCase()}>`;
      if (seen.has(item)) return "[Repeated]";
      seen.add(item);
      const isList = item instanceof Map || item instanceof Set || Array.isArray(item);
      return isList ? Array.from(item).slice(0, MAX_VALUES) : item;
    }
    try {
      return JSON.stringify(value, replace) + (left < 0 ? "…" : "");
    } catch {
      return "[Unreadable object]";
    }
  }

  /** Fills in format specifiers such as `%s`, as a console does. @param {unknown[]} values */
  function format([...values]) {
    if (typeof values[0] !== "string") return values.map(show).join(" ");
    const start = String(values.shift()).replace(/%[sdifoOc]/g, (mark) => {
      if (!values.length) return mark;
      const value = values.shift();
      return mark === "%c" ? "" : show(value);
    });
    return [start, ...values.map(show)].join(" ");
  }

  /** @param {string} level @param {unknown[]} values */
  function record(level, values) {
    // Formatting may run a getter that logs again.
    if (!entries || isRecording) return;
    isRecording = true;
    try {
      const text = format(values);
      const message = text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH)}…` : text;
      if (entries.push({ level, message, time: Date.now() }) > MAX_ENTRIES) dropped += entries.splice(0, 1).length;
    } finally {
      isRecording = false;
    }
  }

  /** @param {Event} event */
  const onError = (event) => event instanceof ErrorEvent && record("error", ["Uncaught", event.error ?? event.message]);
  /** @param {PromiseRejectionEvent} event */
  const onRejection = (event) => record("error", ["Uncaught (in promise)", event.reason]);

  /** Starts recording, and returns whether it was on already. */
  function start() {
    if (entries) return true;
    [entries, dropped] = [[], 0];
    for (const [name, level] of Object.entries(LEVELS)) {
      channel.patching.wrap(console, name, (original, self, values) => {
        record(level, values);
        return original.apply(self, values);
      });
    }
    addEventListener("error", onError);
    addEventListener("unhandledrejection", onRejection);
    return false;
  }

  channel.patching.onLeave(() => {
    if (!entries?.length) return;
    channel.sendMessage({ topic: "console caught", entries, dropped });
    [entries, dropped] = [[], 0];
  });
  channel.patching.onEnd(() => (entries = undefined));

  channel.define("console", {
    start,
    read({ level }) {
      const wasOn = start();
      return { wasOn, dropped, entries: entries?.filter((entry) => !level || entry.level === level) };
    },
    clear: () => void ([entries, dropped] = [entries && [], 0]),
  });
})();

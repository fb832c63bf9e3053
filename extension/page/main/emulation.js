// Overrides the device and the geolocation that this document's scripts see.
(() => {
  /** @type {Channel & {patching: Patching}} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  if (!channel?.isFirst("emulation")) return;
  const { set, wrap, onEnd } = channel.patching;

  /** @type {(() => void)[]} */
  let deviceUndos = [];
  /** @type {(() => void)[]} */
  let placeUndos = [];
  /** @type {object | undefined} */
  let coords;
  /** @type {Map<number, Function>} */
  const watchers = new Map();
  let lastWatcher = 1_000_000; // Above the ids of the browser's own watchers.

  /** @param {Function} callback */
  function report(callback) {
    const position = { coords, timestamp: Date.now() };
    queueMicrotask(() => callback(position));
  }

  /** @param {any} original @param {any} self @param {any[]} args */
  async function queryPermission(original, self, args) {
    const status = await original.apply(self, args);
    return args[0].name === "geolocation" ? Object.defineProperty(status, "state", { value: "granted" }) : status;
  }

  function hookGeolocation() {
    const { geolocation, permissions } = navigator;
    placeUndos = [
      wrap(geolocation, "getCurrentPosition", (_original, _self, [callback]) => report(callback)),
      wrap(geolocation, "watchPosition", (_original, _self, [callback]) => {
        watchers.set(++lastWatcher, callback);
        report(callback);
        return lastWatcher;
      }),
      wrap(geolocation, "clearWatch", (original, self, [id]) => void (watchers.delete(id) || original.call(self, id))),
      ...(permissions ? [wrap(permissions, "query", queryPermission)] : []),
    ];
  }

  function reset() {
    for (const undo of [...deviceUndos, ...placeUndos]) undo();
    [deviceUndos, placeUndos, coords] = [[], [], undefined];
    watchers.clear();
  }

  onEnd(reset);

  channel.define("emulation", {
    reset,

    /** @param {Record<string, unknown>} traits of `navigator` */
    device(traits) {
      for (const undo of deviceUndos) undo();
      // The client hints would give the real browser away.
      const all = {
        ...traits,
        ...(!!traits.userAgent && "userAgentData" in navigator && { userAgentData: undefined }),
      };
      deviceUndos = Object.entries(all).map(([name, value]) => set(navigator, name, value));
      return navigator.userAgent;
    },

    place(given) {
      if (!coords) hookGeolocation();
      coords = { altitude: null, altitudeAccuracy: null, heading: null, speed: null, ...given };
      watchers.forEach(report);
    },
  });
})();

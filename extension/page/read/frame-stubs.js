// Makes the stub that represents a cross-origin frame: its origin, and the `frame` value that enters it. The value
// starts with that origin, so it is valid for no other. Nothing runs in the frame to find this out.
var frameStubs = (() => {
  /**
   * @typedef {{frameId: number, parentFrameId: number, url?: string, isPdf?: boolean}} Listed
   * @typedef {{origin: string, frame?: string, loading?: boolean | string, isPdf?: boolean}} Stub
   */

  const { runtime } = /** @type {any} */ (warden.api);

  /** @param {Element} frame */
  function sourceOf(frame) {
    if (frame.hasAttribute("srcdoc")) return new URL("about:srcdoc");
    const given = frame.getAttribute(frame.localName === "object" ? "data" : "src");
    return given ? URL.parse(given, frame.baseURI) : null;
  }

  /** Whether a frame still shows its initial empty document. @param {Element} frame */
  function isLoading(frame) {
    const inner = dom.documentOf(frame);
    return inner?.URL === "about:blank" && !inner.body?.firstChild && /^https?:$/.test(sourceOf(frame)?.protocol ?? "");
  }

  /** @param {Element} frame */
  const isForeign = (frame) => !dom.documentOf(frame) || (isLoading(frame) && sourceOf(frame)?.origin !== origin);

  /**
   * Finds a frame element's entry among the browser's frames. Chromium has no `getFrameId`, but lists frames in the
   * order of `window.frames`, which leaves out those in shadow roots. If the two lists differ, only a unique URL
   * identifies a frame.
   * @param {Element} frame @param {Listed[]} siblings
   */
  function matchAmong(frame, siblings) {
    const view = /** @type {Window} */ (frame.ownerDocument.defaultView);
    const elements = dom.querySelectorAll(dom.FRAMES).filter((each) => each.ownerDocument === frame.ownerDocument);
    const unlisted = elements.filter(isLoading).map((each) => /** @type {HTMLIFrameElement} */ (each).contentWindow);
    const windows = dom.childWindows(view).filter((w) => !unlisted.includes(w));
    const index = windows.indexOf(/** @type {Window} */ (/** @type {HTMLIFrameElement} */ (frame).contentWindow));
    if (index >= 0 && windows.length === siblings.length) return siblings[index];
    /** @param {Element} each */
    const urlOf = (each) => dom.documentOf(each)?.URL ?? sourceOf(each)?.href;
    const sameUrl = elements.filter((each) => urlOf(each) === urlOf(frame));
    const same = siblings.filter(({ url }) => url === urlOf(frame));
    return sameUrl.length === 1 && same.length === 1 ? same[0] : undefined;
  }

  /** @param {Element} frame @param {{own: number, frames: Listed[]}} tree @returns {Listed | undefined} */
  function listingOf(frame, tree) {
    if (runtime.getFrameId) {
      const id = runtime.getFrameId(frame);
      return tree.frames.find(({ frameId }) => frameId === id);
    }
    const around = dom.frameOf(frame);
    const parent = around ? listingOf(around, tree)?.frameId : tree.own;
    const siblings = tree.frames.filter(({ parentFrameId, url }) => parentFrameId === parent && url);
    return isLoading(frame) ? undefined : matchAmong(frame, siblings);
  }

  /** @param {Element} frame @param {Listed | undefined} listed @param {Element[]} all @returns {Stub} */
  function stubOf(frame, listed, all) {
    const isLazy = frame.getAttribute("loading") === "lazy";
    const loading = isLoading(frame) && (isLazy ? "once it is scrolled to" : true);
    // Firefox lists a frame as blank for a moment after it has gone to another process.
    const isNavigating = listed?.url === "about:blank" && /^https?:$/.test(sourceOf(frame)?.protocol ?? "");
    const url = (!loading && !isNavigating && URL.parse(listed?.url ?? "")) || sourceOf(frame);
    const origin = url?.origin ?? "null";
    if (listed) return { origin, loading, frame: `${origin}#${listed.frameId}`, isPdf: listed.isPdf };
    if (origin === "null") return { origin };
    const isAlone = all.every((other) => other === frame || sourceOf(other)?.origin !== origin);
    return { origin, loading, frame: origin + (loading && isAlone ? "/" : url?.pathname) };
  }

  return {
    sourceOf,
    isForeign,
    isLoading,

    /** Makes a stub for each of some cross-origin frames. @param {Element[]} frames @param {Run} run */
    async of(frames, run) {
      const tree = await run.after(runtime.sendMessage("frames"));
      return frames.map((frame) => stubOf(frame, dom.isAttached(frame) ? listingOf(frame, tree) : undefined, frames));
    },
  };
})();

// Reports the browser's performance timings for this document. A value that was not measured is null, never 0.
(() => {
  /** Layout shifts form one session window while they follow within the gap, up to the span. */
  const SHIFT_GAP_MS = 1000;
  const SHIFT_SPAN_MS = 5000;

  /** The buffered performance entries of a type, or null if the browser doesn't support it. @param {string} type @returns {any[] | null} */
  function recorded(type) {
    if (!PerformanceObserver.supportedEntryTypes.includes(type)) return null;
    const observer = new PerformanceObserver(() => {});
    observer.observe({ type, buffered: true });
    const entries = observer.takeRecords();
    observer.disconnect();
    return entries;
  }

  /** @param {{startTime: number, value: number, hadRecentInput: boolean}[]} shifts */
  function worstBurst(shifts) {
    let [worst, sum, first, last] = [0, 0, -Infinity, -Infinity];
    for (const { startTime, value } of shifts.filter((shift) => !shift.hadRecentInput)) {
      if (startTime - last >= SHIFT_GAP_MS || startTime - first >= SHIFT_SPAN_MS) [sum, first] = [0, startTime];
      [sum, last] = [sum + value, startTime];
      worst = Math.max(worst, sum);
    }
    return Number(worst.toFixed(4));
  }

  /** @param {number | undefined} end @param {number} [start] */
  const elapsed = (end, start = 0) => (end ? Math.round(end - start) : null);

  /** @param {PerformanceResourceTiming[]} resources */
  const kilobytes = (resources) =>
    Math.round(resources.reduce((sum, { transferSize }) => sum + transferSize, 0) / 1024);

  /** @param {number} bytes */
  const megabytes = (bytes) => Math.round(bytes / 2 ** 20);

  warden.define("speed", {
    metrics() {
      const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
      const resources = /** @type {PerformanceResourceTiming[]} */ ([...performance.getEntriesByType("resource")]);
      const byType = [...Map.groupBy(resources, ({ initiatorType }) => initiatorType)];
      const fcp = elapsed(performance.getEntriesByName("first-contentful-paint")[0]?.startTime);
      const shifts = fcp === null ? null : recorded("layout-shift");
      const { memory } = /** @type {any} */ (performance);
      if (fcp === null)
        warden.note("The page has not been painted, as is usual in a background tab, so it has no web vitals.");
      return {
        navigation: {
          dns: elapsed(load?.domainLookupEnd, load?.domainLookupStart),
          tcp: elapsed(load?.connectEnd, load?.connectStart),
          ttfb: elapsed(load?.responseStart, load?.requestStart),
          download: elapsed(load?.responseEnd, load?.responseStart),
          domInteractive: elapsed(load?.domInteractive),
          domComplete: elapsed(load?.domComplete),
          loadEvent: elapsed(load?.loadEventEnd),
        },
        webVitals: {
          fcp,
          lcp: elapsed(recorded("largest-contentful-paint")?.at(-1)?.startTime),
          cls: shifts && worstBurst(shifts),
        },
        resources: {
          total: resources.length,
          totalTransferKB: kilobytes(resources),
          byType: Object.fromEntries(
            byType.map(([type, some]) => [type, { count: some.length, sizeKB: kilobytes(some) }]),
          ),
        },
        memory: memory
          ? {
              usedMB: megabytes(memory.usedJSHeapSize),
              totalMB: megabytes(memory.totalJSHeapSize),
              limitMB: megabytes(memory.jsHeapSizeLimit),
            }
          : null,
      };
    },
  });
})();

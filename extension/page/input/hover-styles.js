// CSS `:hover`, which follows the real pointer only. From the first `hover` on, the elements under ours carry a mark,
// and each rule that asks for `:hover` accepts the mark too. That changes neither its weight nor its place.
var hoverStyles = (() => {
  const MARK = "data-tabwarden-hover";
  const HOVER = /(?<!\\|::[\w-]+):hover(?![\w-])/g;
  const HOVER_OR_MARK = `:is(:hover, [${MARK}])`;
  const FETCH_MS = 2000;

  /** Undefined while this is off. @type {Element[] | undefined} */
  let marked;
  /** How many rules each sheet had when it was adapted. @type {WeakMap<CSSStyleSheet, number>} */
  const adapted = new WeakMap();
  /** For the sheets that we may not read: whether their rules apply all the same. @type {WeakMap<CSSStyleSheet, boolean>} */
  const served = new WeakMap();

  /** @typedef {{sheet: CSSStyleSheet, root: Document | ShadowRoot}} Closed a sheet of another origin */

  /** @param {Element[] | undefined} chain */
  function mark(chain) {
    // An editor takes a change in its text's elements for an edit.
    const next = chain?.filter((element) => !element.parentElement?.isContentEditable);
    for (const element of marked ?? []) if (!next?.includes(element)) element.removeAttribute(MARK);
    for (const element of next ?? []) element.toggleAttribute(MARK, true);
    marked = next;
  }

  /** @param {any} rule @param {(sheet: CSSStyleSheet) => void} onImport */
  function adaptRule(rule, onImport) {
    const selector = rule.selectorText;
    if (selector?.includes(":hover") && !selector.includes(MARK)) {
      rule.selectorText = selector.replace(HOVER, HOVER_OR_MARK);
    }
    if (rule.styleSheet) onImport(rule.styleSheet);
    for (const inner of Array.from(rule.cssRules ?? [])) adaptRule(inner, onImport);
  }

  /** Adapts the sheets that bear on the elements, and returns those that it may not read. @param {Element[]} chain */
  function adapt(chain) {
    /** @type {Closed[]} */
    const closed = [];
    const roots = chain.flatMap((element) => [element.getRootNode(), element.shadowRoot ?? []].flat());
    for (const root of /** @type {Set<Document | ShadowRoot>} */ (new Set(roots))) {
      // Firefox lets this world count and index the adopted sheets, but not iterate over them.
      const sheets = [...root.styleSheets, ...Array.prototype.slice.call(root.adoptedStyleSheets ?? [])];
      for (const sheet of sheets) {
        let rules;
        try {
          rules = sheet.cssRules;
        } catch {
          closed.push({ sheet, root });
          continue;
        }
        if (adapted.get(sheet) === rules.length) continue;
        adapted.set(sheet, rules.length);
        for (const rule of rules) adaptRule(rule, (imported) => sheets.push(imported));
      }
    }
    return closed;
  }

  /** Leaves only the rules that ask for `:hover`. Returns whether there are any. @param {any} parent a sheet or a rule */
  function keepHoverRules(parent) {
    for (let index = parent.cssRules.length - 1; index >= 0; index--) {
      const rule = parent.cssRules[index];
      const isKept =
        rule.selectorText?.includes(":hover") || (rule.deleteRule && !rule.findRule && keepHoverRules(rule));
      if (!isKept) parent.deleteRule(index);
    }
    return parent.cssRules.length > 0;
  }

  /** Most hosts of style sheets let any page fetch them. @param {Closed} closed @param {Run} run */
  async function copy({ sheet, root }, run) {
    const fetched = fetch(sheet.href ?? "", { cache: "force-cache" }).then((got) => (got.ok ? got.text() : undefined));
    const text = await run.after(Promise.race([fetched.catch(() => undefined), warden.sleep(FETCH_MS)]));
    served.set(sheet, typeof text === "string");
    const view = /** @type {typeof window} */ ((root.ownerDocument ?? root).defaultView);
    const twin = new view.CSSStyleSheet({ media: sheet.media.mediaText });
    twin.replaceSync(text ?? "");
    if (keepHoverRules(twin)) root.adoptedStyleSheets.push(twin);
  }

  /** @type {(urls: string[]) => void} */
  let hearAdapted = () => {};
  warden.define("hoverStyles", { adapted: ({ urls }) => hearAdapted(urls) });

  /** The rest are for the debugger, where the browser has one. @param {CSSStyleSheet[]} sheets @param {Run} run */
  async function askBackground(sheets, run) {
    /** @type {Promise<string[]>} */
    const answered = new Promise((resolve) => (hearAdapted = resolve));
    const urls = sheets.map(({ href }) => href);
    warden.emit("closed sheets", { urls, pattern: HOVER.source, replacement: HOVER_OR_MARK });
    const done = await run.after(answered);
    for (const sheet of sheets) served.set(sheet, done.includes(sheet.href ?? ""));
  }

  const end = () => mark(undefined);
  addEventListener("tabwarden:unheld", end);

  /** @param {Event} event */
  const yieldToRealPointer = (event) => event.isTrusted && end();

  return {
    isOn: () => !!marked,

    /** As the pointer moves. @param {Element[]} chain */
    follow(chain) {
      if (!marked) return;
      adapt(chain);
      mark(chain);
    },

    /** @param {Element[]} chain the element under the pointer, and those around it @param {Run} run */
    async apply(chain, run) {
      const closed = adapt(chain);
      const fresh = closed.filter(({ sheet }) => !served.has(sheet) && !sheet.disabled);
      await run.after(Promise.all(fresh.map((each) => copy(each, run))));
      const left = fresh.map(({ sheet }) => sheet).filter((sheet) => !served.get(sheet));
      if (left.length) await askBackground(left, run);
      adapt(chain);
      mark(chain);
      addEventListener("pointermove", yieldToRealPointer, true);
      const missed = closed.find(({ sheet }) => served.get(sheet) === false)?.sheet.href;
      if (!missed) return;
      warden.note(
        `A style sheet from ${new URL(missed).origin} can't be read, so its :hover rules don't apply. ` +
          "If something stays hidden, use safari_native_hover, or click it through safari_evaluate.",
      );
    },

    /** Tries again with the pointer moved away, since what it holds open may be in the way. @template T @param {() => T} attempt */
    orAway(attempt) {
      const before = marked;
      try {
        return attempt();
      } catch (error) {
        if (!before?.length) throw error;
        try {
          mark([]);
          return attempt();
        } catch {
          mark(before);
          throw error;
        }
      }
    },
  };
})();

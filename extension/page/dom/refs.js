// A ref, such as `3_14`, is element 14 of document 3. The hub gives each document a number of its own, so a ref
// can't resolve in any other. Refs live in this world only, where the page can neither see nor forge them.
var refs = (() => {
  /**
   * @typedef {object} Shown
   * @property {string} ref
   * @property {WeakRef<Element>} element
   * @property {string} likeness what the agent was shown of it
   */

  /** @type {Map<string, Shown>} */
  const byRef = new Map();
  /** @type {WeakMap<Element, Shown>} */
  const byElement = new WeakMap();
  const collected = new FinalizationRegistry((/** @type {string} */ ref) => byRef.delete(ref));
  /** @type {{number: number, likenessOf: (element: Element) => string} | undefined} */
  let issuer;
  let last = 0;

  /** @param {string} ref @param {string} reason */
  const stale = (ref, reason) => new lookup.NotFound(`: ref ${ref} is stale: ${reason}. Take a new snapshot.`);

  return {
    /**
     * Comes before `issue`. Returns whether the document took the number, having had none.
     * @param {number} number @param {(element: Element) => string} likenessOf
     */
    begin(number, likenessOf) {
      const isFirst = !issuer;
      issuer ??= { number, likenessOf };
      return isFirst;
    },

    /** An element keeps its ref for as long as its likeness stays. @param {Element} element @param {string} likeness */
    issue(element, likeness) {
      const known = byElement.get(element);
      if (known?.likeness === likeness) return known.ref;
      if (known) byRef.delete(known.ref);
      const shown = { ref: `${issuer?.number}_${++last}`, element: known?.element ?? new WeakRef(element), likeness };
      byRef.set(shown.ref, shown);
      byElement.set(element, shown);
      collected.register(element, shown.ref);
      return shown.ref;
    },

    /** The element, if it is still what was shown. @param {string} given */
    resolve(given) {
      const [ref, number, index] = given.match(/(?<=^\W*(?:ref\W+)?)(\d+)_(\d+)(?=\W*$)/) ?? [];
      if (!ref) throw new lookup.NotFound(`: "${dom.clip(given, 40)}" is no ref. A snapshot's look like 3_14.`);
      if (!issuer || Number(number) !== issuer.number) {
        throw stale(ref, "it is from an earlier page, another tab or another frame (which needs `frame`)");
      }
      if (Number(index) > last) throw new lookup.NotFound(`: no snapshot gave ref ${ref}. Take a new one.`);
      const shown = byRef.get(ref);
      const element = shown?.element.deref();
      if (!shown || !element || !dom.isAttached(element)) throw stale(ref, "its element was removed or replaced");
      if (issuer.likenessOf(element) === shown.likeness) return element;
      throw stale(ref, `its element or its row has changed since, and is now ${dom.describe(element)}`);
    },
  };
})();

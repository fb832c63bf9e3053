/** A Map that drops the least recently set entry when it is full. @template K, V @extends {Map<K, V>} */
export class BoundedMap extends Map {
  /** @param {number} limit */
  constructor(limit) {
    super();
    this.limit = limit;
  }

  /** @param {K} key @param {V} value */
  set(key, value) {
    this.delete(key);
    if (this.size === this.limit) this.delete(/** @type {K} */ (this.keys().next().value));
    return super.set(key, value);
  }
}

/** Keeps what was worked out for an object, for as long as that object lives. */
export class Memo<Key extends object, Value> {
  private readonly known = new WeakMap<Key, { version: unknown; value: Value }>();

  /** The value is made again whenever `version` differs from the last one. */
  get(key: Key, make: () => Value, version?: unknown): Value {
    const known = this.known.get(key);
    if (known && known.version === version) return known.value;
    const value = make();
    this.known.set(key, { version, value });
    return value;
  }
}

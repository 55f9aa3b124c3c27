import QuickLRU from "quick-lru";

/** Gives the value for a key, and computes it only if it is not among the most recently used. */
export type Memo<T> = (key: string, compute: () => T) => T;

/** The key must hold all that the value depends on. Callers share the value, so none may change it. */
export function memo<T>(maxSize: number): Memo<T> {
  const values = new QuickLRU<string, T>({ maxSize });
  return (key, compute) => {
    if (!values.has(key)) values.set(key, compute());
    return values.get(key) as T;
  };
}

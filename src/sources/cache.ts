import type { Memo } from "../gotemplate/datasources/read.ts";

/** What one build has fetched and decrypted, so that releases which share a source see the same bytes, read once. */
export class SourceCache implements Memo {
  private readonly results = new Map<string, Promise<unknown>>();

  /** `key` must settle the result, and so its type. */
  once<T>(key: string, make: () => Promise<T>): Promise<T> {
    const result = this.results.get(key) ?? make();
    this.results.set(key, result);
    return result as Promise<T>;
  }
}

/** The units that a program makes with no `await` in between. None is registered if one of them is known to be wrong. */
export class Batch {
  static #open: Batch | undefined;
  readonly #builds: Promise<unknown>[] = [];
  #failure: { readonly error: unknown } | undefined;

  static current(): Batch {
    if (!Batch.#open) {
      Batch.#open = new Batch();
      setImmediate(() => {
        Batch.#open = undefined;
      });
    }
    return Batch.#open;
  }

  fail(error: unknown): never {
    this.#failure ??= { error };
    throw error;
  }

  /** Gives a build's result once the others that are under way have passed. Those that still wait for an Output are not among them. */
  async withOthers<Result>(build: Promise<Result>): Promise<Result> {
    const watched = build.catch((error: unknown) => this.fail(error));
    this.#builds.push(watched);
    const result = await watched;
    await Promise.all(this.#builds);
    if (this.#failure) throw this.#failure.error;
    return result;
  }
}

import { type Data, type DataMap, type EntryOrigin, setOrigins } from "../data.ts";
import { type Origin, SpecwaveError } from "../errors.ts";

/** The deepest nesting that a document may have, aliases followed. */
export const MAX_DEPTH = 200;

function findLineStarts(text: string): number[] {
  const starts = [0];
  for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) starts.push(end + 1);
  return starts;
}

/** A text being loaded. It turns offsets into lines and columns, but only when one is asked for. */
export class Source {
  private lineStarts: number[] | undefined;

  /** `padding`: the spaces that were put in front of a line, by its number, to have it parse. */
  constructor(
    readonly text: string,
    readonly file: string,
    readonly padding: ReadonlyMap<number, number> = new Map(),
  ) {}

  originAt(offset: number): Required<Origin> {
    this.lineStarts ??= findLineStarts(this.text);
    let [low, high] = [0, this.lineStarts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    const column = offset - (this.lineStarts[low] ?? 0) - (this.padding.get(low + 1) ?? 0) + 1;
    return { file: this.file, line: low + 1, column: Math.max(1, column) };
  }

  /** Neither text may quote the source, which could be a secret. */
  error(offset: number, message: string, hint?: string): SpecwaveError {
    return new SpecwaveError({ at: this.originAt(offset), message, hint });
  }

  tooDeep(offset: number): SpecwaveError {
    return this.error(offset, `values are nested more than ${MAX_DEPTH} levels deep`, "flatten the structure");
  }

  /** `offsets` holds two numbers an entry: where its key and its value start. */
  entryAt(offsets: readonly number[], index: number): EntryOrigin | undefined {
    const [key, value] = [offsets[2 * index], offsets[2 * index + 1]];
    if (key === undefined || value === undefined) return undefined;
    return { key: this.originAt(key), value: this.originAt(value) };
  }

  locateList(list: readonly Data[], offsets: readonly number[]): void {
    setOrigins(list, (index) => this.entryAt(offsets, Number(index)));
  }

  /** Where a key may have been repeated, `keys` holds them all, in written order. */
  locateMap(map: DataMap, offsets: readonly number[], keys?: readonly Data[]): void {
    let indexes: Map<Data, number> | undefined;
    setOrigins(map, (key) => {
      indexes ??= new Map(Array.from(keys ?? map.keys(), (each, index) => [each, index]));
      return this.entryAt(offsets, indexes.get(key) ?? -1);
    });
    if (keys && keys.length > map.size) repeats.set(map, () => this.findRepeats(keys, offsets));
  }

  private findRepeats(keys: readonly Data[], offsets: readonly number[]): RepeatedKey[] {
    const seen = new Map<Data, Origin>();
    return keys.flatMap((key, index) => {
      const [earlier, at] = [seen.get(key), this.originAt(offsets[2 * index] ?? 0)];
      seen.set(key, at);
      return earlier ? [{ key, at, earlier }] : [];
    });
  }
}

/** A key written twice in one mapping. The value at `earlier` is lost. */
export interface RepeatedKey {
  readonly key: Data;
  readonly at: Origin;
  readonly earlier: Origin;
}

const repeats = new WeakMap<DataMap, () => RepeatedKey[]>();

/** The keys that a loaded mapping was given more than once. */
export function repeatedKeys(map: DataMap): RepeatedKey[] {
  return repeats.get(map)?.() ?? [];
}

/** Refuses a loaded mapping that was given a key twice. */
export function refuseRepeatedKeys(map: DataMap): void {
  const problems = repeatedKeys(map).map(({ key, at, earlier }) => ({
    at,
    message: `the key "${String(key)}" is already set on line ${earlier.line}`,
    hint: "remove one of the two",
  }));
  if (problems.length > 0) throw new SpecwaveError(problems);
}

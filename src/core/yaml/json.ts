import { type Data, type DataMap, UnsafeText, VaultText } from "../data.ts";
import { MAX_DEPTH, refuseRepeatedKeys, type Source } from "./source.ts";

const NUMBER = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?/y;
const WORD = /true|false|null|NaN|-?Infinity/y;
const WORDS: Readonly<Record<string, Data>> = { true: true, false: false, null: null };

interface JsonReaderOptions {
  readonly strict?: boolean;
  readonly markers?: boolean;
  /** Gives a number its value, in place of Python's rules. */
  readonly resolveNumber?: (text: string) => Data;
}

/** Reads JSON as Python does, which `JSON.parse` cannot: `1` is not `1.0`, and keys like `"2"` keep their place. */
export class JsonReader {
  /** How far reading got. After a failure, that is where the text stops being JSON. */
  offset = 0;

  constructor(
    private readonly source: Source,
    private readonly options: JsonReaderOptions = {},
  ) {}

  /** `undefined` when the text is not JSON. */
  tryRead(): Data | undefined {
    const value = this.value(0);
    return value !== undefined && this.peek() === undefined ? value : undefined;
  }

  private peek(): string | undefined {
    let next = this.source.text[this.offset];
    while (next === " " || next === "\n" || next === "\t" || next === "\r") next = this.source.text[++this.offset];
    return next;
  }

  private take(mark: string): boolean {
    if (this.peek() !== mark) return false;
    this.offset++;
    return true;
  }

  private match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.offset;
    const match = pattern.exec(this.source.text);
    if (match) this.offset = pattern.lastIndex;
    return match;
  }

  private value(depth: number): Data | undefined {
    if (depth > MAX_DEPTH) throw this.source.tooDeep(this.offset);
    if (this.peek() === '"') return this.string();
    if (this.take("{")) return this.object(depth + 1);
    if (this.take("[")) return this.array(depth + 1);
    const number = this.match(NUMBER);
    if (number && this.options.resolveNumber) return this.options.resolveNumber(number[0]);
    if (number) return number[1] || number[2] ? Number(number[0]) : BigInt(number[0]);
    const word = this.match(WORD)?.[0];
    if (word === undefined) return undefined;
    return word in WORDS ? WORDS[word] : Number(word);
  }

  private string(): string | undefined {
    const { text } = this.source;
    let end = this.offset + 1;
    while (end < text.length && text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
    try {
      const value: string = JSON.parse(text.slice(this.offset, end + 1));
      this.offset = end + 1;
      return value;
    } catch {
      return undefined;
    }
  }

  private array(depth: number): Data | undefined {
    const list: Data[] = [];
    const offsets: number[] = [];
    while (!this.take("]")) {
      if (list.length > 0 && !this.take(",")) return undefined;
      const start = this.valueStart();
      const item = this.value(depth);
      if (item === undefined) return undefined;
      offsets.push(start, start);
      list.push(item);
    }
    this.source.locateList(list, offsets);
    return list;
  }

  private object(depth: number): Data | undefined {
    const map: DataMap = new Map();
    const keys: string[] = [];
    const offsets: number[] = [];
    while (!this.take("}")) {
      if (keys.length > 0 && !this.take(",")) return undefined;
      const keyStart = this.valueStart();
      const key = this.peek() === '"' ? this.string() : undefined;
      if (key === undefined || !this.take(":")) return undefined;
      offsets.push(keyStart, this.valueStart());
      const value = this.value(depth);
      if (value === undefined) return undefined;
      keys.push(key);
      map.set(key, value);
    }
    this.source.locateMap(map, offsets, keys);
    if (this.options.strict) refuseRepeatedKeys(map);
    return this.options.markers ? decodeMarkers(map) : map;
  }

  private valueStart(): number {
    return this.peek() === '"' ? this.offset + 1 : this.offset;
  }
}

/** Ansible writes `!vault` and `!unsafe` values to JSON as objects of one key. */
function decodeMarkers(map: DataMap): Data {
  const [vault, unsafe] = [map.get("__ansible_vault"), map.get("__ansible_unsafe")];
  if (typeof vault === "string") return new VaultText(vault);
  return typeof unsafe === "string" ? new UnsafeText(unsafe) : map;
}

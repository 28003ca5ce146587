import {
  type AliasEvent,
  COLLECTION_STYLE,
  type DocumentDirective,
  EVENT_ID,
  type Event,
  type MappingEvent,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
} from "js-yaml";
import { type Data, type DataMap, originOf, setOrigins, UnsafeText } from "../data.ts";
import { isSecret } from "../secret.ts";
import { scalarText } from "./scalar-text.ts";
import { resolvePlain } from "./scalars.ts";
import { MAX_DEPTH, refuseRepeatedKeys, type Source } from "./source.ts";
import { bareSecrets, tryFindTag } from "./tags.ts";

/** How many values the aliases of one text may stand for. A long string counts as several. */
const MAX_ALIASED_VALUES = 1_000_000;
const CHARACTERS_PER_VALUE = 64;
const QUOTE_IT = "if it is meant as text, put it in quotes";

type ValueEvent = ScalarEvent | SequenceEvent | MappingEvent;
type NodeEvent = ValueEvent | AliasEvent;

interface ComposeOptions {
  readonly strict?: boolean;
  readonly resolvePlain?: (text: string) => Data;
}

interface Anchor {
  readonly value: Data;
  readonly size: number;
  readonly height: number;
}

/** Builds `Data` from the parser's events. */
export class Composer {
  private next = 0;
  /** Where the latest node started. An empty value has no place of its own, and takes its key's. */
  private offset = 0;
  private size = 0;
  private aliased = 0;
  private deepest = 0;
  private inBrackets = false;
  private directives: readonly DocumentDirective[] = [];
  /** `undefined` while the anchored value is still being read. */
  private readonly anchors = new Map<string, Anchor | undefined>();

  constructor(
    private readonly events: readonly Event[],
    private readonly source: Source,
    private readonly options: ComposeOptions,
  ) {}

  documents({ single }: { single: boolean }): Data[] {
    const documents: Data[] = [];
    for (let start = this.events[0]; start?.type === EVENT_ID.DOCUMENT; start = this.events[++this.next]) {
      this.next++;
      if (single && documents.length > 0) {
        const marker = this.source.text.indexOf("\n---", this.offset) + 1;
        throw this.source.error(marker, "a second YAML document starts here", 'remove the "---", or split the file');
      }
      this.directives = start.directives;
      this.anchors.clear();
      documents.push(this.node(0));
    }
    return documents;
  }

  /** The next node of the open collection, or nothing at its end. */
  private peek(): NodeEvent | undefined {
    const event = this.events[this.next];
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) return undefined;
    const start = startOf(event);
    if (start >= 0) this.offset = start;
    return event;
  }

  private node(depth: number): Data {
    const event = this.peek();
    if (!event) return null;
    this.next++;
    if (event.type === EVENT_ID.ALIAS) return this.alias(event, depth);
    return event.anchorStart < 0 ? this.value(event, depth) : this.anchored(event, depth);
  }

  private anchored(event: ValueEvent, depth: number): Data {
    const name = this.source.text.slice(event.anchorStart, event.anchorEnd);
    if (!/^[\w-]+$/.test(name)) {
      throw this.source.error(event.anchorStart - 1, '"&" starts an anchor, but no valid name follows', QUOTE_IT);
    }
    if (this.anchors.has(name)) {
      throw this.source.error(event.anchorStart - 1, "this anchor is already defined", "give it another name");
    }
    this.anchors.set(name, undefined);
    const { size, deepest } = this;
    this.deepest = depth;
    const value = this.value(event, depth);
    this.anchors.set(name, { value, size: this.size - size, height: this.deepest - depth });
    this.deepest = Math.max(deepest, this.deepest);
    return value;
  }

  private alias(event: AliasEvent, depth: number): Data {
    const name = this.source.text.slice(event.anchorStart, event.anchorEnd);
    const anchor = this.anchors.get(name);
    if (!anchor) {
      if (this.anchors.has(name)) throw this.source.error(this.offset, "this alias is inside the value it stands for");
      throw this.source.error(this.offset, '"*" starts an alias, but no anchor before it has that name', QUOTE_IT);
    }
    this.size += anchor.size;
    this.aliased += anchor.size;
    if (this.aliased > MAX_ALIASED_VALUES) {
      const message = `aliases expand to more than ${MAX_ALIASED_VALUES} values`;
      throw this.source.error(this.offset, message, "nest fewer aliases in one another");
    }
    this.reach(depth + anchor.height);
    return anchor.value;
  }

  private reach(depth: number): void {
    if (depth > MAX_DEPTH) throw this.source.tooDeep(this.offset);
    if (depth > this.deepest) this.deepest = depth;
  }

  private value(event: ValueEvent, depth: number): Data {
    this.size++;
    if (event.type !== EVENT_ID.SCALAR) {
      this.reach(depth + 1);
      const { inBrackets } = this;
      this.inBrackets ||= event.style === COLLECTION_STYLE.FLOW;
      const collection = event.type === EVENT_ID.MAPPING ? this.mapping(depth + 1) : this.sequence(depth + 1);
      this.inBrackets = inBrackets;
      this.next++;
      return event.tagStart < 0 ? collection : this.tagged(event, collection);
    }
    const text = scalarText(this.source.text, event);
    this.size += Math.floor(text.length / CHARACTERS_PER_VALUE);
    if (event.tagStart >= 0) {
      const value = this.tagged(event, text);
      if (isSecret(value) && event.style === SCALAR_STYLE.PLAIN)
        bareSecrets.set(value, (this.options.resolvePlain ?? resolvePlain)(text));
      return value;
    }
    if (event.style !== SCALAR_STYLE.PLAIN) return text;
    if (this.options.resolvePlain) return this.options.resolvePlain(text);
    if (text === "=" || text === "<<") throw this.source.error(this.offset, `a bare ${text} is not a value`, QUOTE_IT);
    if (this.inBrackets && text.startsWith("?")) {
      throw this.source.error(this.offset, 'in brackets, Ansible takes "?" for the start of a key', QUOTE_IT);
    }
    const value = resolvePlain(text);
    if (value === undefined) throw this.source.error(this.offset, "this is not a valid date or number", QUOTE_IT);
    return value;
  }

  private tagged(event: ValueEvent, node: string | Data[] | DataMap): Data {
    const name = tagName(this.source.text.slice(event.tagStart, event.tagEnd), this.directives);
    if (name === "!secret" && !this.options.strict) {
      throw this.source.error(event.tagStart, "!secret is only for stack and spec files", "encrypt the value instead");
    }
    const tag = tryFindTag(name);
    if (!tag) throw this.source.error(event.tagStart, '"!" starts a tag, and this one is unknown', QUOTE_IT);
    const value = tag(node);
    if (value === undefined) throw this.source.error(event.tagStart, `this value is not a valid ${name}`);
    return value;
  }

  private sequence(depth: number): Data[] {
    const list: Data[] = [];
    const offsets: number[] = [];
    while (this.peek()) {
      offsets.push(this.offset, this.offset);
      list.push(this.node(depth));
    }
    this.source.locateList(list, offsets);
    return list;
  }

  private mapping(depth: number): DataMap {
    const map: DataMap = new Map();
    const keys: Data[] = [];
    const offsets: number[] = [];
    let bases: DataMap[] | undefined;
    for (let event = this.peek(); event; event = this.peek()) {
      if (startOf(event) < 0) throw this.source.error(this.offset, "the entry after this one has no key");
      const keyOffset = this.offset;
      const bare = this.tryTakeSymbol(event);
      if (bare === "<<") {
        bases = [...(bases ?? []), ...this.mergeBases(depth)];
        continue;
      }
      const key = bare ?? this.key(map, depth);
      this.peek();
      keys.push(key);
      offsets.push(keyOffset, this.offset);
      map.set(key, this.node(depth));
    }
    this.source.locateMap(map, offsets, keys);
    if (this.options.strict) refuseRepeatedKeys(map);
    return bases ? merge([...bases, map]) : map;
  }

  /** Takes a bare `<<` or `=`, which may be a key though not a value. */
  private tryTakeSymbol(event: NodeEvent): string | undefined {
    if (event.type !== EVENT_ID.SCALAR || event.valueEnd - event.valueStart > 2) return undefined;
    if (event.style !== SCALAR_STYLE.PLAIN || event.tagStart >= 0) return undefined;
    const text = this.source.text.slice(event.valueStart, event.valueEnd);
    if (text !== "<<" && text !== "=") return undefined;
    this.next++;
    return text;
  }

  private key(map: DataMap, depth: number): Data {
    const offset = this.offset;
    const key = this.node(depth);
    if (key instanceof Map || Array.isArray(key)) {
      const hint = 'quote a value that starts with a template: "{{ name }}"';
      throw this.source.error(offset, "a mapping or a list cannot be a key", key instanceof Map ? hint : QUOTE_IT);
    }
    return key instanceof UnsafeText ? key.text : sameKeyIn(map, key);
  }

  /** The mappings that a `<<` brings in, the weakest first. */
  private mergeBases(depth: number): DataMap[] {
    const offset = this.offset;
    const value = this.node(depth);
    const bases = Array.isArray(value) ? value.toReversed() : [value];
    if (bases.every((base) => base instanceof Map)) return bases;
    throw this.source.error(offset, '"<<" merges a mapping or a list of mappings, and this is neither');
  }
}

function startOf(event: NodeEvent): number {
  if (event.type === EVENT_ID.ALIAS) return event.anchorStart - 1;
  return event.type === EVENT_ID.SCALAR ? event.valueStart : event.start;
}

/** A tag in its short form, with `%TAG` handles applied. */
function tagName(written: string, directives: readonly DocumentDirective[]): string {
  const handle = /^![\w-]*!|^!/.exec(written)?.[0] ?? "";
  const directive = directives.find((each) => each.kind === "tag" && each.handle === handle);
  const expanded = directive?.kind === "tag" ? directive.prefix + written.slice(handle.length) : written;
  return (written.startsWith("!<") ? written.slice(2, -1) : expanded).replace("tag:yaml.org,2002:", "!!");
}

/** In Python `1`, `1.0` and `true` are one key, which keeps its first spelling. */
function sameKeyIn(map: DataMap, key: Data): Data {
  if (typeof key === "string" || typeof key === "object") return key;
  if (typeof key === "number" && !Number.isInteger(key)) return key;
  const whole = BigInt(key);
  const twins: Data[] = [whole];
  if (Number.isSafeInteger(Number(whole))) twins.push(Number(whole));
  if (whole === 0n || whole === 1n) twins.push(whole === 1n);
  return twins.find((twin) => map.has(twin)) ?? key;
}

function merge(layers: readonly DataMap[]): DataMap {
  const merged: DataMap = new Map();
  for (const layer of layers) {
    for (const [key, value] of layer) merged.set(sameKeyIn(merged, key), value);
  }
  setOrigins(merged, (key) => {
    const winner = layers.findLast((layer) => layer.has(key));
    return winner && originOf(winner, key);
  });
  return merged;
}

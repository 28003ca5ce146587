import { type Data, type DataMap, DataTuple, Timestamp, VaultText } from "../../core/data.ts";
import { isSecret } from "../../core/secret.ts";
import { UnsafeLiteral, unsafeCollections } from "../../core/yaml/tags.ts";
import { Once, trace } from "../../jinja/runtime/trace.ts";
import { type Cell, Deferred, listOf, peek, Sealed, unsealQuietly } from "../../jinja/values/cell.ts";
import { fromData } from "../../jinja/values/convert.ts";
import { Dict, type HashKey } from "../../jinja/values/dict.ts";
import { type Explanation, isMissing, Tuple, type Value } from "../../jinja/values/value.ts";
import { holdsJinja } from "../render/templates.ts";
import { type Container, type Entry, isTemplateText } from "./entry.ts";
import { LazyDict } from "./lazy-dict.ts";
import { explainMissingFact } from "./magic.ts";
import { logRead } from "./reads.ts";

// A template never gets loaded data itself, but a view of it: a copy that is made, and rendered, as far as it is read.

export class DataDict extends LazyDict {
  constructor(
    private readonly data: DataMap,
    private readonly entry: Entry,
  ) {
    super();
  }

  protected sourceCell(key: string): Cell | undefined {
    const data = this.data.get(key);
    return data === undefined ? undefined : viewOf(data, this.entry.child(this.data, key));
  }

  protected sourceCells(): [Value, Cell][] {
    const cells: [Value, Cell][] = [];
    this.data.forEach((data, key) => {
      cells.push([typeof key === "string" ? key : fromData(key), viewOf(data, this.entry.child(this.data, key))]);
    });
    return cells;
  }

  override cell(key: Value): Cell | undefined {
    const cell = super.cell(key);
    if (trace.log && cell === undefined && typeof key === "string")
      logRead(this.entry.child(this.data, key), "missing");
    return cell;
  }

  override has(key: Value): boolean {
    const found = super.has(key);
    if (trace.log && found && typeof key === "string") logRead(this.entry.child(this.data, key), "step");
    return found;
  }

  protected override table(): Map<HashKey, Cell> {
    if (trace.log) logRead(this.entry, "whole");
    return super.table();
  }

  override explainMissing(key: Value): Explanation | undefined {
    return this.entry.key === "ansible_facts" && typeof key === "string" ? explainMissingFact(key) : undefined;
  }

  containsJinja(): boolean {
    return containsJinja(this.data);
  }

  /** Whether Python could read it back from its printed form. */
  isLiteral(): boolean {
    return !someLeaf(this.data, NOT_LITERAL);
  }
}

/** A question about the leaves of loaded data, with its answers so far. */
interface LeafTest {
  readonly matches: (leaf: Data) => boolean;
  readonly answers: WeakMap<object, boolean>;
}

const NOT_LITERAL: LeafTest = {
  matches: (leaf) => leaf instanceof Timestamp || (typeof leaf === "number" && !Number.isFinite(leaf)),
  answers: new WeakMap(),
};
const TEMPLATED: LeafTest = { matches: (leaf) => typeof leaf === "string" && holdsJinja(leaf), answers: new WeakMap() };

function someLeaf(data: Data, test: LeafTest): boolean {
  if (typeof data !== "object") return test.matches(data);
  if (!(data instanceof Map || Array.isArray(data)))
    return isSecret(data) ? someLeaf(data.reveal(), test) : test.matches(data);
  let answer = test.answers.get(data);
  if (answer === undefined) {
    answer = false;
    for (const item of data.values()) {
      answer = someLeaf(item, test);
      if (answer) break;
    }
    test.answers.set(data, answer);
  }
  return answer;
}

/** Whether it is a map or a list with Jinja somewhere inside. */
export const containsJinja = (data: Data): boolean => typeof data === "object" && someLeaf(data, TEMPLATED);

/** What a template sees of an entry that holds `data`. */
export function viewOf(data: Data, entry: Entry): Cell {
  if (!trace.log) return untracedView(data, entry);
  return new Once(() => {
    logRead(entry, "step");
    return peek(untracedView(data, entry));
  });
}

/** Whether the text of an entry is a template. */
export const isRendered = (text: string, container: Container, key: Data): boolean =>
  holdsJinja(text) || isTemplateText(container, key);

function untracedView(data: Data, entry: Entry): Cell {
  if (typeof data === "string") {
    const renders = !entry.treatment.raw && isRendered(data, entry.container, entry.key);
    return renders ? new Once(() => entry.variables.rendered.ofEntry(data, entry)) : data;
  }
  if (typeof data !== "object" || data === null) return data;
  const is216 = entry.variables.release === "2.16";
  // 2.16 copies an `!unsafe` collection before its YAML loader has filled the collections inside it.
  const emptied = is216 && unsafeCollections.has(entry.container);
  if (data instanceof Map) return emptied ? new Dict() : new DataDict(data, entry);
  if (Array.isArray(data)) return emptied ? [] : listView(data, entry);
  if (data instanceof DataTuple) return is216 ? listView(data.items, entry) : new Tuple(listView(data.items, entry));
  if (data instanceof VaultText) return vaultView(data, entry);
  if (isSecret(data)) return secretView(data.reveal(), entry.asSecret());
  return fromData(data instanceof UnsafeLiteral && !is216 ? data.resolved : data);
}

const plainLists = new WeakSet<readonly Data[]>();

function isPlainList(items: readonly Data[]): boolean {
  const isPlain = items.every((item) => typeof item === "string" && !holdsJinja(item));
  if (isPlain) plainLists.add(items);
  return isPlain;
}

function listView(items: readonly Data[], entry: Entry): Value[] {
  if (!trace.log && (plainLists.has(items) || isPlainList(items))) return items.slice() as string[];
  return listOf(items.map((item, index) => viewOf(item, entry.child(items, index))));
}

function vaultView({ ciphertext }: VaultText, entry: Entry): Sealed {
  return new Sealed(() => entry.variables.decrypt(ciphertext, entry), { ciphertext, standIn: "" });
}

function secretView(data: Data, entry: Entry): Cell {
  const cell = untracedView(data, entry);
  const seal = (value: Value, typeIsPublic: boolean): Value => {
    if (value instanceof Sealed && value.about.ciphertext !== undefined) return value;
    const content = unsealQuietly(value);
    const standIn = typeof content === "string" ? "" : typeIsPublic || isMissing(content) ? content : undefined;
    // The text of a whole file, such as a spec's `secrets`, is plainly there or not.
    return new Sealed(() => content, { standIn, showsIfEmpty: isTemplateText(entry.container, entry.key) });
  };
  return cell instanceof Deferred ? new Once(() => seal(cell.peek(), false)) : seal(cell, true);
}

import { resolvePlain } from "../../../core/yaml/scalars.ts";
import type { AnsibleVersion } from "../../../jinja/builtin.ts";
import { fail } from "../../../jinja/errors.ts";
import { checkListSize, LIMITS, overLimit } from "../../../jinja/limits.ts";
import { type Cell, cellsOf, force, peek, Sealed } from "../../../jinja/values/cell.ts";
import { Range } from "../../../jinja/values/collections.ts";
import { sorted } from "../../../jinja/values/compare.ts";
import { Moment } from "../../../jinja/values/datetime.ts";
import { Dict } from "../../../jinja/values/dict.ts";
import { Markup } from "../../../jinja/values/markup.ts";
import { isNumber } from "../../../jinja/values/numbers.ts";
import { floatRepr } from "../../../jinja/values/print.ts";
import { defined, Tuple, typeName, type Value } from "../../../jinja/values/value.ts";
import { asPlainData } from "../plain-data.ts";
import type { MappingNode, ScalarNode, ScalarStyle, SequenceNode, YamlNode } from "./emit.ts";

export interface RepresentOptions {
  readonly release: AnsibleVersion;
  readonly style: ScalarStyle;
  /** Unset, a collection of plain scalars is written in brackets and any other as a block. */
  readonly flow?: boolean;
  readonly sortKeys: boolean;
}

function floatText(value: number): string {
  if (Number.isNaN(value)) return ".nan";
  if (!Number.isFinite(value)) return value > 0 ? ".inf" : "-.inf";
  return floatRepr(value).replace(/^(-?\d)e/, "$1.0e");
}

/** Keys with no order between them stay as they are. */
function inKeyOrder(keys: Value[]): Value[] {
  const comparable = keys.every(isNumber) || new Set(keys.map(typeName)).size === 1;
  return comparable ? sorted(keys) : keys;
}

/** Turns a value into YAML nodes, as Ansible's dumper does. A collection met twice becomes an anchor and an alias. */
export class Representer {
  private readonly seen = new Map<Value, YamlNode>();
  private anchors = 0;
  private count = 0;

  constructor(private readonly options: RepresentOptions) {}

  represent(cell: Cell, depth = 0): YamlNode {
    checkListSize(++this.count);
    if (depth > LIMITS.nesting) overLimit("this value is nested too deeply", LIMITS.nesting);
    const sealed = peek(cell);
    if (sealed instanceof Sealed && sealed.about.ciphertext !== undefined && !sealed.about.aliased) {
      return this.scalar("!vault", sealed.about.ciphertext, "|");
    }
    const value = defined(force(sealed));
    const known = this.seen.get(value);
    if (!known || (value instanceof Tuple && value.items.length === 0)) return this.fresh(value, depth);
    known.anchor ??= `id${String(++this.anchors).padStart(3, "0")}`;
    return known;
  }

  private scalar(tag: string, text: string, style = this.options.style): ScalarNode {
    const readsAsText = (): boolean => resolvePlain(text) === text && text !== "=" && text !== "<<";
    const plainKeepsTag = tag === "!!str" ? readsAsText() : tag !== "!vault" && tag !== "!!binary";
    return { kind: "scalar", tag, text, style, plainKeepsTag };
  }

  private fresh(given: Value, depth: number): YamlNode {
    const value = given instanceof Range || given instanceof Markup ? given : asPlainData(given, this.options.release);
    if (typeof value === "string") return this.scalar("!!str", value);
    if (typeof value === "number") return this.scalar("!!float", floatText(value));
    if (typeof value === "bigint") return this.scalar("!!int", String(value));
    if (typeof value === "boolean") return this.scalar("!!bool", String(value));
    if (value === null) return this.scalar("!!null", "null");
    if (value instanceof Uint8Array) {
      return this.scalar(
        "!!binary",
        Buffer.from(value)
          .toString("base64")
          .replace(/.{1,76}/g, "$&\n"),
        "|",
      );
    }
    if (value instanceof Moment && value.typeName !== "time") {
      const node = this.scalar("!!timestamp", value.str());
      return this.options.release === "2.16" ? this.remember(value, node) : node;
    }
    if (value instanceof Dict) return this.mapping(value, depth);
    if ((value instanceof Tuple && value.typeName === "tuple") || Array.isArray(value))
      return this.sequence(value, depth);
    return fail(`a ${typeName(value)} cannot be written as YAML`);
  }

  private remember<Node extends YamlNode>(value: Value, node: Node): Node {
    this.seen.set(value, node);
    return node;
  }

  private sequence(list: Tuple | Value[], depth: number): SequenceNode {
    const node = this.remember<SequenceNode>(list, { kind: "sequence", tag: "!!seq", items: [], flow: false });
    for (const cell of cellsOf(list instanceof Tuple ? list.items : list))
      node.items.push(this.represent(cell, depth + 1));
    node.flow = this.isFlow(node.items);
    return node;
  }

  private mapping(dict: Dict, depth: number): MappingNode {
    const node = this.remember<MappingNode>(dict, { kind: "mapping", tag: "!!map", items: [], flow: false });
    for (const key of this.options.sortKeys ? inKeyOrder(dict.keys()) : dict.keys()) {
      node.items.push([this.represent(key, depth + 1), this.represent(dict.cell(key) ?? null, depth + 1)]);
    }
    node.flow = this.isFlow(node.items.flat());
    return node;
  }

  private isFlow(members: readonly YamlNode[]): boolean {
    return this.options.flow ?? members.every((member) => member.kind === "scalar" && member.style === "plain");
  }
}

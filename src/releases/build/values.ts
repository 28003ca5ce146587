import { SpecwaveError } from "../../core/errors.ts";
import type { Json, JsonObject, MarkedJson, MarkedText, Path, Span } from "../../core/secret.ts";
import { resolveScalar } from "../../gotemplate/formats/yaml-scalar.ts";
import {
  FormatError,
  isMergeKey,
  mergedMaps,
  parseYamlTree,
  type YamlMap,
  type YamlNode,
} from "../../gotemplate/formats/yaml-tree.ts";
import { formatFloat } from "../../gotemplate/go/strconv.ts";
import { overlaps } from "./received.ts";

export interface ValuesFile {
  /** How to name it in an error. */
  readonly file: string;
  readonly content: MarkedText;
  /** Whether line numbers are those of a template's output. */
  readonly rendered: boolean;
  /** Set if its keys may be secret: all that anyone can read of the file. A key that is not in there is secret. */
  readonly readable?: string;
}

/** Merged values. Each node remembers whether secrets alone made it, and a list which of its items they made. */
type Tree = Values | { readonly secret: boolean; readonly leaf: Json; readonly items?: readonly Tree[] };
export interface Values {
  readonly secret: boolean;
  readonly children: ReadonlyMap<string, Tree>;
  /** Of a document: each key in it, and whether that key is secret. */
  readonly keys?: readonly (readonly [key: string, secret: boolean])[];
}

/** What is secret in one file, and the keys that have been met in it. */
interface Secrecy {
  readonly isWhole: boolean;
  readonly spans: readonly Span[];
  readonly readable?: string;
  readonly keys: [key: string, secret: boolean][];
}

/** Merges documents as Helm 4 does with `-f`: maps merge, and all else, null too, replaces. */
export function mergeValues(documents: readonly Values[]): MarkedJson {
  const merged = documents.reduce(merge, { secret: false, children: new Map() });
  const keys = documents.flatMap((document) => document.keys ?? []);
  const open = new Set(keys.flatMap(([key, secret]) => (secret ? [] : key)));
  const secretKeys = [...new Set(keys.map(([key]) => key))].filter((key) => !open.has(key));
  return { json: objectOf(merged), secrets: secretPaths(merged, []), ...(secretKeys.length > 0 && { secretKeys }) };
}

/** A file's documents, typed as Helm types them: by YAML 1.1, but with dates as strings. */
export function parseValues({ file, content, rendered, readable }: ValuesFile): Values[] {
  const { text, secrets: spans } = content;
  const secret = spans.length > 0;
  const secrecy: Secrecy = { isWhole: spans[0]?.[0] === 0 && spans[0][1] === text.length, spans, readable, keys: [] };
  try {
    return parseYamlTree(content.text).flatMap((document) => {
      if (document.kind === "map") return [{ ...branchOf(document, secrecy), keys: secrecy.keys }];
      if (document.kind === "scalar" && resolveScalar(document) === null) return [];
      throw new FormatError(`values must be a map, and this is a ${document.kind}`, document.line);
    });
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
    throw new SpecwaveError({
      at: { file, line: error.line },
      message: secret ? "these values are not a valid YAML map (they are secret, so no more is shown)" : error.reason,
      hint: error.hint,
      notes: rendered ? ["the line is that of the template's output"] : [],
    });
  }
}

function treeOf(node: YamlNode, secrecy: Secrecy): Tree {
  if (node.kind === "map") return branchOf(node, secrecy);
  if (node.kind === "list") {
    const items = node.items.map((item) => treeOf(item, secrecy));
    return { secret: secrecy.isWhole, leaf: items.map(jsonOf), items };
  }
  const secret = secrecy.isWhole || overlaps(node, secrecy.spans);
  const value = resolveScalar(node, { oldBooleans: true });
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new FormatError(`Helm cannot read ${node.text}; quote it`, node.line);
  }
  return { secret, leaf: typeof value === "bigint" ? Number(value) : value };
}

function branchOf(node: YamlMap, secrecy: Secrecy, children = new Map<string, Tree>()): Values {
  for (const [key, value] of node.entries) {
    // Unlike the YAML specification, Helm lets `<<` overwrite the keys written above it.
    if (isMergeKey(key)) for (const map of mergedMaps(value).reverse()) branchOf(map, secrecy, children);
    else {
      secrecy.keys.push([keyOf(key), isSecretKey(key, secrecy)]);
      children.set(keyOf(key), treeOf(value, secrecy));
    }
  }
  return { secret: secrecy.isWhole, children };
}

function isSecretKey(key: YamlNode, { spans, readable }: Secrecy): boolean {
  return readable !== undefined && key.kind === "scalar" && overlaps(key, spans) && !readable.includes(key.text);
}

function keyOf(node: YamlNode): string {
  const key = node.kind === "scalar" ? resolveScalar(node, { oldBooleans: true }) : null;
  if (key === null) throw new FormatError("a key must be a string, a number or a boolean", node.line);
  return typeof key === "number" ? floatKey(key) : String(key);
}

/** Helm prints a float key with the digits of a 32-bit float. */
function floatKey(key: number): string {
  if (Number.isNaN(key)) return ".nan";
  const single = Math.fround(key);
  if (!Number.isFinite(single)) return key > 0 ? ".inf" : "-.inf";
  let digits = 1;
  while (Math.fround(Number(single.toPrecision(digits))) !== single) digits++;
  return formatFloat(Number(single.toPrecision(digits)), "g");
}

function merge(low: Values, high: Values): Values {
  const children = new Map(low.children);
  for (const [key, over] of high.children) {
    const under = children.get(key);
    children.set(key, under && "children" in under && "children" in over ? merge(under, over) : over);
  }
  return { secret: low.secret && high.secret, children };
}

function jsonOf(tree: Tree): Json {
  return "leaf" in tree ? tree.leaf : objectOf(tree);
}

function objectOf({ children }: Values): JsonObject {
  return Object.fromEntries([...children].map(([key, child]) => [key, jsonOf(child)]));
}

function secretPaths(tree: Tree, path: Path): Path[] {
  if (tree.secret) return [path];
  const children = "leaf" in tree ? (tree.items ?? []).entries() : tree.children;
  return [...children].flatMap(([key, child]) => secretPaths(child, [...path, key]));
}

import { toText } from "../functions/convert.ts";
import { decode, encode } from "../go/bytes.ts";
import { fitsInt64 } from "../go/strconv.ts";
import { GoTime } from "../go/time.ts";
import { parseTime } from "../go/time-parse.ts";
import { type GoMap, type GoObject, uint64, type Value } from "../go/values.ts";
import { UTC } from "../go/zone.ts";
import { resolveScalar, type Scalar } from "./yaml-scalar.ts";
import {
  FormatError,
  isMergeKey,
  mergedMaps,
  parseYamlTree,
  type YamlMap,
  type YamlNode,
  type YamlScalar,
} from "./yaml-tree.ts";

const TIMESTAMPS = ["2006-1-2T15:4:5.9Z07:00", "2006-1-2t15:4:5.9Z07:00", "2006-1-2 15:4:5.9", "2006-1-2"];

export function tryParseTimestamp(text: string): GoTime | undefined {
  for (const layout of /^\d{4}-/.test(text) ? TIMESTAMPS : []) {
    try {
      return new GoTime(parseTime(layout, text, UTC, UTC));
    } catch {
      // Another layout may fit.
    }
  }
  return undefined;
}

/** Each document, as go-yaml 3 reads it. gomplate reads JSON with that too. */
export function readYaml(bytes: string): Value[] {
  return parseYamlTree(decode(bytes)).map((document) =>
    document.kind === "map" ? readMap(document, true) : readNode(document),
  );
}

export function readScalar(node: YamlScalar): Scalar | GoObject {
  if (node.tag === "!!binary") return Buffer.from(node.text, "base64").toString("latin1");
  const time = node.tag === "!!timestamp" || (node.plain && node.tag === "") ? tryParseTimestamp(node.text) : undefined;
  const value = time ?? resolveScalar(node);
  if (typeof value === "bigint" && !fitsInt64(value)) return uint64(value);
  return typeof value === "string" ? encode(value) : value;
}

function readNode(node: YamlNode): Value {
  if (node.kind === "scalar") return readScalar(node);
  return node.kind === "list" ? node.items.map(readNode) : readMap(node, false);
}

/** Keys stay as they were written at the top level. Deeper, they are parsed and printed again. */
function readMap({ entries }: YamlMap, topLevel: boolean): GoMap {
  const own: GoMap = new Map();
  const inherited: GoMap[] = [];
  const written = new Set<string>();
  for (const [key, value] of entries) {
    if (key.kind !== "scalar") throw new FormatError("a key cannot be a list or a map", key.line);
    if (written.has(key.text)) throw new FormatError(`the key "${key.text}" is already set`, key.line);
    written.add(key.text);
    const parsed = readScalar(key);
    if (isMergeKey(key)) inherited.push(...mergedMaps(value).map((map) => readMap(map, topLevel)));
    else if (!topLevel) own.set(toText(parsed), readNode(value));
    else if (parsed !== null) own.set(encode(key.text), readNode(value));
  }
  return inherited.length === 0 ? own : new Map([...inherited.reverse(), own].flatMap((map) => [...map]));
}

import { decode } from "../go/bytes.ts";
import { GoUrl } from "../go/url.ts";
import { checkSize, listOf, type Value } from "../go/values.ts";
import { emitYaml, type Tree } from "./yaml-emit.ts";

/** gomplate's `toYAML`. */
export function writeYaml(value: Value): string {
  checkSize(value);
  return emitYaml(treeOf(value), { step: 2, dropsLeadingBreak: true });
}

function treeOf(value: Value): Tree {
  if (value instanceof GoUrl) return value.toString();
  if (value instanceof Map) {
    const entries = [...value].sort(([a], [b]) => (comesBefore([...decode(a)], [...decode(b)]) ? -1 : 1));
    return { kind: "map", entries: entries.map(([key, item]) => ({ key, value: treeOf(item) })) };
  }
  if (!Array.isArray(value) && !Buffer.isBuffer(value)) return value;
  return { kind: "list", entries: listOf(value).map((item) => ({ value: treeOf(item) })) };
}

const isLetter = (character: string): boolean => /\p{L}/u.test(character);

/** go-yaml's order of keys, in which `a2` comes before `a10`. */
function comesBefore(a: readonly string[], b: readonly string[]): boolean {
  const index = a.findIndex((character, at) => character !== b[at]);
  const [left, right] = [a[index], b[index]];
  if (left === undefined || right === undefined) return a.length < b.length;
  const byCode = (left.codePointAt(0) ?? 0) < (right.codePointAt(0) ?? 0);
  const [sharedDigits = ""] = /\d*$/.exec(a.slice(0, index).join("")) ?? [];
  if (isLetter(left) && isLetter(right)) return byCode;
  if (isLetter(left) || isLetter(right)) return isLetter(sharedDigits ? left : right);
  const [x = "", y = ""] = [a, b].map((key) => /^\d*/.exec(key.slice(index).join(""))?.[0]);
  // After "1", a zero counts; after "0" or nothing, it only pads.
  const carry = (left === "0" || right === "0") && /[1-9]/.test(sharedDigits) ? "1" : "";
  if (BigInt(carry + x) !== BigInt(carry + y)) return BigInt(carry + x) < BigInt(carry + y);
  return x.length === y.length ? byCode : x.length < y.length;
}

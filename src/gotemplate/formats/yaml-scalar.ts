import { parseGoInteger } from "../go/strconv.ts";
import { FormatError, type YamlScalar } from "./yaml-tree.ts";

/** An int is a `bigint` and a float a `number`. */
export type Scalar = null | boolean | bigint | number | string;

const spellings = <T>(words: string, value: T): [string, T][] => words.split(" ").map((word) => [word, value]);

const WORDS = new Map<string, Scalar>([
  ["", null],
  ...spellings("~ null Null NULL", null),
  ...spellings("true True TRUE", true),
  ...spellings("false False FALSE", false),
  ...spellings(".nan .NaN .NAN", Number.NaN),
  ...spellings(".inf .Inf .INF +.inf +.Inf +.INF", Number.POSITIVE_INFINITY),
  ...spellings("-.inf -.Inf -.INF", Number.NEGATIVE_INFINITY),
]);

/** Booleans in YAML 1.1 only. */
export const OLD_BOOLEANS: ReadonlyMap<string, boolean> = new Map([
  ...spellings("y Y yes Yes YES on On ON", true),
  ...spellings("n N no No NO off Off OFF", false),
]);

const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;

/** What go-yaml takes an unquoted scalar for, dates and YAML 1.1's booleans aside. */
export function resolvePlain(text: string): Scalar {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (!/^(?:[-+\d]|\.\d)/.test(text)) return text;
  const digits = text.replaceAll("_", "");
  const integer = parseGoInteger(digits);
  if (integer !== undefined && integer >= -(2n ** 63n) && integer < 2n ** 64n) return integer;
  return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text;
}

const TAGGED_TYPES = new Map([
  ["!!null", "object"],
  ["!!bool", "boolean"],
  ["!!int", "bigint"],
  ["!!float", "number"],
]);

/** Helm reads values with go-yaml 2, which has `oldBooleans`; gomplate and sops use go-yaml 3. */
export function resolveScalar({ text, plain, tag, line }: YamlScalar, { oldBooleans = false } = {}): Scalar {
  if (tag === "!!binary") return Buffer.from(text, "base64").toString();
  const wanted = TAGGED_TYPES.get(tag);
  if (!wanted && (tag !== "" || !plain)) return text;
  const value = (oldBooleans ? OLD_BOOLEANS.get(text) : undefined) ?? resolvePlain(text);
  if (wanted === "number" && typeof value === "bigint") return Number(value);
  if (wanted && typeof value !== wanted) throw new FormatError(`"${text}" is not a ${tag}`, line);
  return value;
}

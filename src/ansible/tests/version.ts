import { builtin } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { compare } from "../../jinja/values/compare.ts";
import { str } from "../../jinja/values/print.ts";
import { truthy, type Value } from "../../jinja/values/value.ts";

/** Turns a version into a list that sorts as the version does. */
type Scheme = (version: string) => Value[] | undefined;

const LAST = Number.POSITIVE_INFINITY;
const isDigits = (text: string): boolean => /^\d+$/.test(text);

/** A number beside a word cannot be compared, here as in Ansible. */
const loose: Scheme = (version) =>
  (version.match(/\d+|[a-z]+|[^\da-z.]+/g) ?? []).map((part) => (isDigits(part) ? BigInt(part) : part));

const strict: Scheme = (version) => {
  const match = /^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?\n?$/.exec(version);
  if (!match) return undefined;
  const [, major = 0, minor = 0, patch = 0, stage = "final", serial = 0] = match;
  return [BigInt(major), BigInt(minor), BigInt(patch), stage, BigInt(serial)];
};

const NUMBER = "0|[1-9]\\d*";
const LABEL = `(?:${NUMBER}|\\d*[a-zA-Z-][\\da-zA-Z-]*)`;
const SEMANTIC = `^(${NUMBER})\\.(${NUMBER})\\.(${NUMBER})(?:-(${LABEL}(?:\\.${LABEL})*))?(?:\\+[\\da-zA-Z-]+(?:\\.[\\da-zA-Z-]+)*)?\\n?$`;

const semantic: Scheme = (version) => {
  const match = new RegExp(SEMANTIC).exec(version);
  if (!match) return undefined;
  const [, major = 0, minor = 0, patch = 0, preRelease] = match;
  const labels = preRelease?.split(".").map((label) => (isDigits(label) ? [0n, BigInt(label)] : [1n, label]));
  return [BigInt(major), BigInt(minor), BigInt(patch), labels ?? [[LAST]]];
};

const PEP440 = [
  "^v?(?:(?<epoch>\\d+)!)?(?<release>\\d+(?:\\.\\d+)*)",
  "(?:[-_.]?(?<stage>alpha|beta|preview|pre|rc|[abc])[-_.]?(?<pre>\\d*))?",
  "(?<post>-\\d+|[-_.]?(?:post|rev|r)[-_.]?\\d*)?(?<dev>[-_.]?dev[-_.]?\\d*)?",
  "(?:\\+(?<local>[a-z\\d]+(?:[-_.][a-z\\d]+)*))?$",
].join("");

const pep440: Scheme = (version) => {
  const groups = new RegExp(PEP440).exec(version.trim().toLowerCase())?.groups;
  if (!groups) return undefined;
  const { epoch = "", release = "", stage, pre = "", post, dev, local } = groups;
  const numberIn = (part: string): bigint => BigInt(part.replace(/\D/g, ""));
  const onlyDev = dev !== undefined && post === undefined;
  return [
    numberIn(epoch),
    release
      .replace(/(?:\.0+)+$/, "")
      .split(".")
      .map(numberIn),
    stage ? [/^[ab]/.test(stage) ? "ab".indexOf(stage.charAt(0)) : 2, numberIn(pre)] : [onlyDev ? -LAST : LAST],
    post === undefined ? -LAST : numberIn(post),
    dev === undefined ? LAST : numberIn(dev),
    local?.split(/[-_.]/).map((part) => (isDigits(part) ? [BigInt(part)] : [-LAST, part])) ?? [],
  ];
};

const SCHEMES = new Map<Value, Scheme>(Object.entries({ loose, strict, semver: semantic, semantic, pep440 }));

/** The signs of a comparison that each operator accepts. */
const OPERATORS: readonly (readonly [spellings: readonly Value[], signs: readonly number[]])[] = [
  [["==", "=", "eq"], [0]],
  [
    ["!=", "<>", "ne"],
    [-1, 1],
  ],
  [["<", "lt"], [-1]],
  [
    ["<=", "le"],
    [-1, 0],
  ],
  [[">", "gt"], [1]],
  [
    [">=", "ge"],
    [0, 1],
  ],
];

export const version = builtin(
  "version, operator?, strict?, version_type?",
  (_, input, other, operator = "eq", isStrict = null, type = null) => {
    if (isStrict !== null && type !== null) fail("give strict or version_type, not both");
    if (!truthy(input) || !truthy(other)) fail("a version cannot be empty");
    const name = truthy(isStrict) ? "strict" : truthy(type) ? type : "loose";
    const scheme = SCHEMES.get(name) ?? fail(`version_type must be one of ${[...SCHEMES.keys()].join(", ")}`);
    const [, signs] =
      OPERATORS.find(([spellings]) => spellings.includes(operator)) ??
      fail(`the operator must be one of ${OPERATORS.flatMap(([spellings]) => spellings).join(", ")}`);
    const keyOf = (value: Value): Value[] => scheme(str(value)) ?? fail(`'${str(value)}' is not a ${name} version`);
    return signs.includes(Math.sign(compare(keyOf(input), keyOf(other))));
  },
);

// Versions and constraints as Masterminds/semver has them. npm's rules differ, chiefly on pre-releases.
import { decode } from "../go/bytes.ts";
import { fn, instanceOf, STRING } from "../go/signature.ts";
import { GoObject, type Members, uint64 } from "../go/values.ts";

const LABEL = String.raw`[\da-zA-Z-]+(?:\.[\da-zA-Z-]+)*`;
const VERSION = new RegExp(String.raw`^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-(${LABEL}))?(?:\+(${LABEL}))?$`);

class Version extends GoObject {
  readonly type = "*semver.Version";
  override readonly kind = "ptr";
  readonly numbers: readonly [bigint, bigint, bigint];
  readonly prerelease: string;
  private readonly metadata: string;

  constructor(private readonly original: string) {
    super();
    const [, major, minor = 0, patch = 0, prerelease = "", metadata = ""] = VERSION.exec(original) ?? [];
    if (major === undefined || /(^|\.)0\d+($|\.)/.test(prerelease)) {
      throw new Error(`"${decode(original)}" is not a semantic version`);
    }
    this.numbers = [BigInt(major), BigInt(minor), BigInt(patch)];
    this.prerelease = prerelease;
    this.metadata = metadata;
  }

  /** Of the first `depth` numbers only. */
  compareNumbers({ numbers }: Version, depth: number): number {
    const differences = this.numbers.slice(0, depth).map((number, index) => Number(number - (numbers[index] ?? 0n)));
    return Math.sign(differences.find(Boolean) ?? 0);
  }

  compare(other: Version): number {
    return this.compareNumbers(other, 3) || comparePrereleases(this.prerelease, other.prerelease);
  }

  toString(): string {
    return spell(this.numbers, this.prerelease, this.metadata);
  }

  members(): Members {
    const [major, minor, patch] = this.numbers;
    const comparison = (holds: (order: number) => boolean) =>
      fn([instanceOf(this.type, Version)], (other) => holds(this.compare(other)));
    const derive = (...parts: Parameters<typeof spell>) =>
      new Version((this.original.startsWith("v") ? "v" : "") + spell(...parts));
    return {
      Major: () => uint64(major),
      Minor: () => uint64(minor),
      Patch: () => uint64(patch),
      Prerelease: () => this.prerelease,
      Metadata: () => this.metadata,
      Original: () => this.original,
      String: () => this.toString(),
      IncMajor: () => derive([major + 1n, 0n, 0n]),
      IncMinor: () => derive([major, minor + 1n, 0n]),
      IncPatch: () => derive([major, minor, this.prerelease ? patch : patch + 1n]),
      SetPrerelease: fn([STRING], (prerelease) => derive(this.numbers, prerelease, this.metadata)),
      SetMetadata: fn([STRING], (metadata) => derive(this.numbers, this.prerelease, metadata)),
      Compare: fn([instanceOf(this.type, Version)], (other) => BigInt(this.compare(other))),
      Equal: comparison((order) => order === 0),
      LessThan: comparison((order) => order < 0),
      LessThanEqual: comparison((order) => order <= 0),
      GreaterThan: comparison((order) => order > 0),
      GreaterThanEqual: comparison((order) => order >= 0),
    };
  }
}

function spell(numbers: readonly bigint[], prerelease = "", metadata = ""): string {
  return `${numbers.join(".")}${prerelease && `-${prerelease}`}${metadata && `+${metadata}`}`;
}

function comparePrereleases(one: string, other: string): number {
  if (one === other) return 0;
  if (!one || !other) return one ? -1 : 1;
  const [ones, others] = [one.split("."), other.split(".")];
  const index = ones.findIndex((part, at) => part !== others[at]);
  const [a, b] = [ones[index], others[index]];
  if (a === undefined || b === undefined) return Math.sign(ones.length - others.length);
  const [aIsNumber, bIsNumber] = [/^\d+$/.test(a), /^\d+$/.test(b)];
  if (aIsNumber !== bIsNumber) return aIsNumber ? -1 : 1;
  return (aIsNumber ? BigInt(a) < BigInt(b) : a < b) ? -1 : 1;
}

const BOUND = String.raw`v?[\dxX*]+(?:\.[\dxX*]+){0,2}(?:-${LABEL})?(?:\+${LABEL})?`;
const TERM = String.raw`(!=|>=|=>|<=|=<|~>|[=><~^]|)\s*(${BOUND})`;

interface Term {
  readonly operator: string;
  readonly bound: Version;
  /** How many of the bound's numbers were written before a wildcard or its end. */
  readonly given: number;
}

function parseTerms(text: string): Term[] {
  if (!new RegExp(String.raw`^\s*${TERM}(?:(?:\s*,|\s)\s*${TERM})*\s*$`).test(text)) {
    throw new Error(`"${decode(text.trim())}" is not a constraint`);
  }
  return [...text.matchAll(new RegExp(TERM, "g"))].map(([, operator = "", written = ""]) => {
    const [, core = "", suffix] = /^v?([^-+]*)(.*)$/.exec(written) ?? [];
    const parts = [...core.split("."), "x"];
    const numbers = parts.slice(
      0,
      parts.findIndex((part) => /^[xX*]$/.test(part)),
    );
    return { operator, bound: new Version(`${numbers.join(".") || 0}${suffix}`), given: numbers.length };
  });
}

function satisfies(version: Version, { operator, bound, given }: Term): boolean {
  const order = version.compare(bound);
  const shares = (depth: number): boolean => version.compareNumbers(bound, depth) === 0;
  const partial = given === 1 || given === 2;
  const isZero = bound.numbers.every((number) => number === 0n);
  const tilde = order >= 0 && ((isZero && !partial) || shares(Math.min(given, 2)));
  if (operator === "^") {
    const significant = bound.numbers.findIndex((number, index) => number > 0n || index === given - 1);
    return order >= 0 && shares(significant < 0 ? 3 : significant + 1);
  }
  if (operator.startsWith("~")) return tilde;
  if (operator === "<") return order < 0;
  if (operator === ">") return partial ? version.compareNumbers(bound, given) > 0 : order > 0;
  if (operator.includes(">")) return order >= 0;
  if (operator.includes("<")) return given < 3 ? version.compareNumbers(bound, given || 2) <= 0 : order <= 0;
  if (operator === "!=")
    return partial ? !shares(given) || (given === 2 && version.prerelease !== bound.prerelease) : order !== 0;
  return given < 3 ? tilde : order === 0;
}

function checkConstraint(constraint: string, text: string): boolean {
  const withoutRanges = constraint.replace(new RegExp(String.raw`(${BOUND})\s+-\s+(${BOUND})`, "g"), ">= $1, <= $2");
  const alternatives = withoutRanges.split("||").map(parseTerms);
  const version = new Version(text);
  return alternatives
    .filter((terms) => !version.prerelease || terms.some(({ bound }) => bound.prerelease))
    .some((terms) => terms.every((term) => satisfies(version, term)));
}

export const semver = {
  Semver: fn([STRING], (text) => new Version(text)),
  CheckConstraint: fn([STRING, STRING], checkConstraint),
};

import { type AnsibleVersion, type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { needText, wrongType } from "../../jinja/filters/arguments.ts";
import { needInteger, tryFloat } from "../../jinja/filters/numbers.ts";
import { formatValue } from "../../jinja/values/format.ts";
import { isNumber, toFloat } from "../../jinja/values/numbers.ts";
import { operate } from "../../jinja/values/operators.ts";
import { str } from "../../jinja/values/print.ts";
import { decimalLog, naturalLog } from "../../jinja/values/transcendental.ts";
import { truthy, type Value } from "../../jinja/values/value.ts";

const UNITS = "BKMGTPEZY";
const UNIT_NAMES = ["", "kilo", "mega", "giga", "tera", "peta", "exa", "zetta", "yotta"];

const needNumber = (value: Value): number =>
  isNumber(value) ? toFloat(value) : wrongType("the value", "a number", value);

function logarithm(value: Value, log: (x: number) => number = naturalLog): number {
  const number = needNumber(value);
  return number <= 0 ? fail("only a positive number has a logarithm") : log(number);
}

function root(value: Value, degree: Value): Value {
  const number = needNumber(value);
  if (degree === 2n || degree === 2)
    return number < 0 ? fail("a negative number has no square root") : Math.sqrt(number);
  return operate("**", number, toFloat(operate("/", 1, tryFloat(degree) ?? needNumber(degree))));
}

function humanReadable(size: number, inBits: boolean, unit: Value): string {
  const wanted = unit === null ? undefined : needText(unit, "the unit").toUpperCase();
  const found = [...UNITS].findLastIndex((letter, power) =>
    wanted === undefined ? size >= 1024 ** power : letter === wanted,
  );
  const base = inBits ? "bits" : "Bytes";
  return found <= 0
    ? `${formatValue(size, ".2f")} ${base}`
    : `${formatValue(size / 1024 ** found, ".2f")} ${UNITS[found]}${base[0]}`;
}

function isSpeltRight(unit: string, power: number, inBits: boolean, release: AnsibleVersion): boolean {
  const [name, letter] = inBits ? ["bit", "b"] : ["byte", "B"];
  if (unit.length === 1) return true;
  if (release === "2.16") return unit.toLowerCase().includes(name) || unit[1] === letter;
  return unit.toLowerCase() === `${UNIT_NAMES[power]}${name}` || (power > 0 && unit === UNITS[power] + letter);
}

function humanToBytes(text: string, defaultUnit: Value, inBits: boolean, release: AnsibleVersion): bigint {
  const shape = release === "2.16" ? /^\s*(\d+\.?\d*|\.\d+)\s*([A-Za-z]+)?/ : /^(\d*\.?\d+)(?:\s*([A-Za-z]+))?\s*$/;
  const [, digits, unit = needText(defaultUnit ?? "B", "the unit")] =
    shape.exec(text) ?? fail(`'${text}' is not a size`);
  const power = unit === "" ? -1 : UNITS.indexOf(unit.charAt(0).toUpperCase());
  if (power === -1 || !isSpeltRight(unit, power, inBits, release)) {
    fail(
      `'${unit}' is not a unit of ${inBits ? "bits" : "bytes"}`,
      `write K, M, G and so on, or K${inBits ? "b" : "B"}`,
    );
  }
  return needInteger(formatValue(Number(digits) * 1024 ** power, ".0f"), "the size");
}

export const MATH_FILTERS: BuiltinTable = {
  log: builtin("base?", (_, input, base = Math.E) =>
    base === 10n || base === 10 ? logarithm(input, decimalLog) : operate("/", logarithm(input), logarithm(base)),
  ),
  pow: builtin("y", (_, input, exponent) => operate("**", needNumber(input), needNumber(exponent))),
  root: builtin("base?", (_, input, degree = 2n) => root(input, degree)),
  human_readable: builtin("isbits?, unit?", (_, input, inBits = false, unit = null) =>
    humanReadable(needNumber(input), truthy(inBits), unit),
  ),
  human_to_bytes: builtin("default_unit?, isbits?", ({ release }, input, unit = null, inBits = false) =>
    humanToBytes(str(input), unit, truthy(inBits), release),
  ),
};

// Go's strconv, for numbers.

const INTEGER = /^([-+]?)(0[xX](?:_?[\da-fA-F])+|0[bB](?:_?[01])+|0[oO](?:_?[0-7])+|0(?:_?[0-7])*|[1-9](?:_?\d)*)$/;

/** An integer as Go source spells it (`0x1f`, `0755`, `1_000`), of any size. */
export function parseGoInteger(text: string): bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const value = BigInt(digits.replaceAll("_", "").replace(/^0(?=\d)/, "0o"));
  return sign === "-" ? -value : value;
}

export const fitsInt64 = (value: bigint): boolean => BigInt.asIntN(64, value) === value;

const DECIMAL = /^[-+]?(\d+(_\d+)*\.?(\d+(_\d+)*)?|\.\d+(_\d+)*)([eE][-+]?\d+(_\d+)*)?$/;
const HEXADECIMAL = /^([-+]?)0[xX]([\da-fA-F]*)\.?([\da-fA-F]*)[pP]([-+]?\d+)$/;

/** `strconv.ParseFloat`; `undefined` for bad syntax and for a number out of range. */
export function parseGoFloat(text: string): number | undefined {
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  if (/^nan$/i.test(text)) return Number.NaN;
  const [, sign, whole = "", fraction = "", power] = HEXADECIMAL.exec(text) ?? [];
  let value = DECIMAL.test(text) ? Number(text.replaceAll("_", "")) : Number.NaN;
  if (whole + fraction !== "") {
    value = Number(`${sign}1`) * Number(BigInt(`0x${whole}${fraction}`)) * 2 ** (Number(power) - 4 * fraction.length);
  }
  return Number.isFinite(value) ? value : undefined;
}

/** Significant digits, with the decimal point after the first `point` of them. Zero has no digits. */
interface Decimal {
  readonly digits: string;
  readonly point: number;
}

function shortest(value: number): Decimal {
  if (value === 0) return { digits: "", point: 1 };
  const [mantissa = "", exponent] = value.toExponential().split("e");
  return { digits: mantissa.replace(".", ""), point: Number(exponent) + 1 };
}

/** Every digit of the binary value: `toFixed` rounds halves up, where Go rounds them to even. */
function exact(value: number): Decimal {
  if (value === 0) return shortest(0);
  let halvings = 0;
  let scaled = value;
  for (; !Number.isInteger(scaled); halvings++) scaled *= 2;
  const digits = String(BigInt(scaled) * 5n ** BigInt(halvings));
  return { digits: digits.replace(/0+$/, ""), point: digits.length - halvings };
}

function round({ digits, point }: Decimal, keep: number): Decimal {
  if (keep >= digits.length) return { digits, point };
  if (keep < 0) return shortest(0);
  const kept = BigInt(digits.slice(0, keep) || 0);
  const rest = digits.slice(keep);
  const rounded = rest > "5" || (rest === "5" && kept % 2n === 1n) ? kept + 1n : kept;
  if (rounded === 0n) return shortest(0);
  return { digits: String(rounded).replace(/0+$/, ""), point: point + String(rounded).length - keep };
}

function fixed({ digits, point }: Decimal, places: number): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, "0") : "0";
  const fraction = point >= 0 ? digits.slice(point) : "0".repeat(-point) + digits;
  return places > 0 ? `${whole}.${fraction.padEnd(places, "0")}` : whole;
}

function scientific({ digits, point }: Decimal, places: number): string {
  const power = String(Math.abs(point - 1)).padStart(2, "0");
  return `${fixed({ digits, point: 1 }, places)}e${point < 1 ? "-" : "+"}${power}`;
}

/** `strconv.FormatFloat`. With no `precision`, the fewest digits that read back the same. */
export function formatFloat(value: number, style: "e" | "f" | "g", precision?: number): string {
  if (Number.isNaN(value)) return "NaN";
  if (!Number.isFinite(value)) return value > 0 ? "+Inf" : "-Inf";
  if (value < 0 || Object.is(value, -0)) return `-${formatFloat(-value, style, precision)}`;
  let decimal = precision === undefined ? shortest(value) : exact(value);
  if (precision !== undefined) {
    const keep = { e: precision + 1, f: decimal.point + precision, g: Math.max(precision, 1) }[style];
    decimal = round(decimal, keep);
  }
  const { digits, point } = decimal;
  if (style === "e") return scientific(decimal, precision ?? digits.length - 1);
  if (style === "f") return fixed(decimal, precision ?? digits.length - point);
  const limit = precision === undefined ? 6 : Math.max(precision, 1);
  return point < -3 || point > limit ? scientific(decimal, digits.length - 1) : fixed(decimal, digits.length - point);
}

import { decode, encode } from "./bytes.ts";
import { constantInteger, fn } from "./signature.ts";
import { fitsInt64 } from "./strconv.ts";
import { GoInteger, int64, type Members, type Param } from "./values.ts";

export const SECOND = 1_000_000_000n;
export const UNITS = { ns: 1n, us: 1000n, ms: 1_000_000n, s: SECOND, m: 60n * SECOND, h: 3600n * SECOND };

export const DURATION: Param<bigint> = {
  name: "time.Duration",
  take(value, constant) {
    if (value instanceof Duration) return value.value;
    return constant ? constantInteger(value) : undefined;
  },
};

/** `time.Duration`: nanoseconds. */
export class Duration extends GoInteger {
  constructor(nanoseconds: bigint) {
    super("time.Duration", BigInt.asIntN(64, nanoseconds), "int64");
  }

  override toString(): string {
    const { value } = this;
    if (value < 0n) return `-${spell(-value)}`;
    return value === 0n ? "0s" : spell(value);
  }

  override members(): Members {
    const { value } = this;
    const sign = value < 0n ? -1n : 1n;
    const inUnits = (unit: bigint): number => Number(value / unit) + Number(value % unit) / Number(unit);
    const roundTo = (unit: bigint, bias: bigint): Duration =>
      unit <= 0n ? this : new Duration(((value + sign * bias) / unit) * unit);
    return {
      Hours: () => inUnits(UNITS.h),
      Minutes: () => inUnits(UNITS.m),
      Seconds: () => inUnits(UNITS.s),
      Milliseconds: () => int64(value / UNITS.ms),
      Microseconds: () => int64(value / UNITS.us),
      Nanoseconds: () => int64(value),
      Abs: () => new Duration(sign * value),
      Round: fn([DURATION], (unit) => roundTo(unit, unit / 2n)),
      Truncate: fn([DURATION], (unit) => roundTo(unit, 0n)),
      String: () => this.toString(),
    };
  }
}

function decimal(value: bigint, unit: bigint): string {
  const fraction = String(unit + (value % unit))
    .slice(1)
    .replace(/0+$/, "");
  return `${value / unit}${fraction && `.${fraction}`}`;
}

function spell(value: bigint): string {
  if (value < UNITS.us) return `${value}ns`;
  if (value < UNITS.ms) return encode(`${decimal(value, UNITS.us)}µs`);
  if (value < UNITS.s) return `${decimal(value, UNITS.ms)}ms`;
  const hours = value >= UNITS.h ? `${value / UNITS.h}h` : "";
  const minutes = value >= UNITS.m ? `${(value / UNITS.m) % 60n}m` : "";
  return `${hours}${minutes}${decimal(value % UNITS.m, UNITS.s)}s`;
}

export function parseDuration(bytes: string): Duration {
  const text = decode(bytes).replace(/[µμ]/g, "u");
  let total = 0n;
  const unread = text
    .replace(/^[-+]/, "")
    .replace(
      /(?=\.?\d)(\d*)(?:\.(\d*))?(ns|us|ms|s|m|h)/gy,
      (_, whole: string, fraction = "", unit: keyof typeof UNITS) => {
        total += (BigInt(whole + fraction) * UNITS[unit]) / 10n ** BigInt(fraction.length);
        return "";
      },
    );
  if (text.startsWith("-")) total = -total;
  const valid = /^[-+]?0$/.test(text) || (unread === "" && /\d/.test(text) && fitsInt64(total));
  if (!valid) throw new Error(`"${decode(bytes)}" is not a duration such as 1h30m`);
  return new Duration(total);
}

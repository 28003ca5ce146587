/** A reading of the clock and the calendar. `offset` is seconds east of UTC; a naive time has none. */
export interface Fields {
  readonly year: number;
  readonly month: number;
  readonly day: number;
  readonly hour: number;
  readonly minute: number;
  readonly second: number;
  readonly microsecond: number;
  readonly offset?: number;
}

export const MIDNIGHT = { hour: 0, minute: 0, second: 0, microsecond: 0 } as const;
export const SECOND = 1_000_000n;
export const DAY = 86_400n * SECOND;

export const WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");
export const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);

export const pad = (number: number | bigint, width = 2): string => String(number).padStart(width, "0");

export function floorDivide(dividend: bigint, divisor: bigint): bigint {
  const inexact = dividend % divisor !== 0n;
  return dividend / divisor - (inexact && dividend < 0n !== divisor < 0n ? 1n : 0n);
}

/** Days since 1970. A day or month out of range carries over. */
export function dayNumber({ year, month, day }: Pick<Fields, "year" | "month" | "day">): number {
  return new Date(0).setUTCFullYear(year, month - 1, day) / 86_400_000;
}

/** Microseconds since 1970 on the wall clock, whatever the zone. */
export function wallClock(fields: Fields): bigint {
  const seconds = dayNumber(fields) * 86_400 + fields.hour * 3600 + fields.minute * 60 + fields.second;
  return BigInt(seconds) * SECOND + BigInt(fields.microsecond);
}

export function fromWallClock(microseconds: bigint, offset?: number): Fields {
  const seconds = floorDivide(microseconds, SECOND);
  const date = new Date(Number(seconds) * 1000);
  return {
    year: date.getUTCFullYear(),
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    hour: date.getUTCHours(),
    minute: date.getUTCMinutes(),
    second: date.getUTCSeconds(),
    microsecond: Number(microseconds - seconds * SECOND),
    offset,
  };
}

/** What this machine's clock, or one on UTC, shows at an instant. */
export function clockAt(milliseconds: number, utc: boolean): Fields {
  const offset = utc ? 0 : -new Date(milliseconds).getTimezoneOffset() * 60;
  return fromWallClock(BigInt(Math.floor(milliseconds + offset * 1000)) * 1000n, offset);
}

/** Microseconds since 1970 in UTC. A naive time is this machine's. */
export function instantOf(fields: Fields): bigint {
  if (fields.offset !== undefined) return wallClock(fields) - BigInt(fields.offset) * SECOND;
  const local = new Date(2000, 0, 1, 12);
  local.setFullYear(fields.year, fields.month - 1, fields.day);
  return BigInt(local.setHours(fields.hour, fields.minute, fields.second)) * 1000n + BigInt(fields.microsecond);
}

/** Monday is 0. */
export const weekday = (fields: Fields): number => (((dayNumber(fields) + 3) % 7) + 7) % 7;
export const dayOfYear = (fields: Fields): number => dayNumber(fields) - dayNumber({ ...fields, month: 1, day: 0 });

export function isoWeek(fields: Fields): { year: number; week: number } {
  const thursday = fromWallClock(BigInt(dayNumber(fields) + 3 - weekday(fields)) * DAY);
  return { year: thursday.year, week: Math.ceil(dayOfYear(thursday) / 7) };
}

export function isValid(fields: Fields): boolean {
  const names = ["year", "month", "day", "hour", "minute", "second", "microsecond"] as const;
  if (!(fields.year >= 1 && fields.year <= 9999) || names.some((name) => Math.abs(fields[name]) > 1e6)) return false;
  const carried = fromWallClock(wallClock(fields));
  return names.every((name) => carried[name] === fields[name]);
}

/** `+0200`, or `+02:00` with a colon for `separator`. */
export function formatOffset(offset: number | undefined, separator: string): string {
  if (offset === undefined) return "";
  const size = Math.abs(offset);
  const parts = [Math.floor(size / 3600), Math.floor(size / 60) % 60, ...(size % 60 ? [size % 60] : [])];
  return (offset < 0 ? "-" : "+") + parts.map((part) => pad(part)).join(separator);
}

import { SECOND } from "./duration.ts";
import type { Zone } from "./zone.ts";

export const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
export const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

/** What a clock on the wall shows. A field out of range carries into the next. */
export interface Clock {
  year: number;
  month: number;
  day: number;
  hour: number;
  minute: number;
  second: number;
  nanosecond: number;
}

export interface Reading extends Readonly<Clock> {
  readonly weekday: number;
  readonly yearDay: number;
  readonly offset: number;
  readonly zone: Zone;
}

/** Nanoseconds since 1970, and the zone to show them in. */
export interface Moment {
  readonly nanoseconds: bigint;
  readonly zone: Zone;
}

export const modulo = (value: bigint, unit: bigint): bigint => ((value % unit) + unit) % unit;
export const floorDivide = (value: bigint, unit: bigint): bigint => (value - modulo(value, unit)) / unit;

/** `Date.UTC` would take the years 0 to 99 for 1900 to 1999. */
const midnight = (year: number, month: number, day: number): number =>
  new Date(0).setUTCFullYear(year, month - 1, day) / 1000;

export const daysIn = (year: number, month: number): number =>
  (midnight(year, month + 1, 1) - midnight(year, month, 1)) / 86400;

export function momentOf({ year, month, day, hour, minute, second, nanosecond }: Clock, zone: Zone): Moment {
  const wall = midnight(year, month, day) + hour * 3600 + minute * 60 + second;
  const instant = wall - zone.offsetAt(wall - zone.offsetAt(wall));
  return { nanoseconds: BigInt(instant) * SECOND + BigInt(nanosecond), zone };
}

export function readingOf({ nanoseconds, zone }: Moment): Reading {
  const instant = Number(floorDivide(nanoseconds, SECOND));
  const offset = zone.offsetAt(instant);
  const date = new Date((instant + offset) * 1000);
  const year = date.getUTCFullYear();
  if (Number.isNaN(year)) throw new Error("the time is out of range");
  return {
    year,
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    hour: date.getUTCHours(),
    minute: date.getUTCMinutes(),
    second: date.getUTCSeconds(),
    nanosecond: Number(modulo(nanoseconds, SECOND)),
    weekday: date.getUTCDay(),
    yearDay: Math.floor((instant + offset - midnight(year, 1, 1)) / 86400) + 1,
    offset,
    zone,
  };
}

import type { Environment } from "../environment.ts";
import { decode } from "../go/bytes.ts";
import { readingOf } from "../go/calendar.ts";
import { Duration, parseDuration, SECOND, UNITS } from "../go/duration.ts";
import { ANY, fn, STRING } from "../go/signature.ts";
import { clampedDuration, GoTime, TIME } from "../go/time.ts";
import { RFC3339, RFC3339_NANO } from "../go/time-format.ts";
import { parseTime } from "../go/time-parse.ts";
import { type GoFunction, integerOf, type Members, typeOf, type Value } from "../go/values.ts";
import { loadZone, localZone, UTC, type Zone } from "../go/zone.ts";
import { TEXT, toInteger, tryParseInt64 } from "./convert.ts";

const LAYOUTS = {
  ANSIC: "Mon Jan _2 15:04:05 2006",
  UnixDate: "Mon Jan _2 15:04:05 MST 2006",
  RubyDate: "Mon Jan 02 15:04:05 -0700 2006",
  RFC822: "02 Jan 06 15:04 MST",
  RFC822Z: "02 Jan 06 15:04 -0700",
  RFC850: "Monday, 02-Jan-06 15:04:05 MST",
  RFC1123: "Mon, 02 Jan 2006 15:04:05 MST",
  RFC1123Z: "Mon, 02 Jan 2006 15:04:05 -0700",
  RFC3339,
  RFC3339Nano: RFC3339_NANO,
  Kitchen: "3:04PM",
  Stamp: "Jan _2 15:04:05",
  StampMilli: "Jan _2 15:04:05.000",
  StampMicro: "Jan _2 15:04:05.000000",
  StampNano: "Jan _2 15:04:05.000000000",
};

function unixNanoseconds(value: Value): bigint {
  if (typeof value !== "string") {
    const seconds = integerOf(value);
    if (seconds === undefined) throw new Error(`takes an integer or a string, not ${typeOf(value)}`);
    return seconds * SECOND;
  }
  const [, whole = "", fraction = ""] = /^([^.]*)(?:\.(\d*))?$/.exec(value) ?? [];
  const seconds = tryParseInt64(whole);
  if (seconds === undefined) throw new Error(`"${decode(value)}" is not a number of seconds`);
  return seconds * SECOND + BigInt(fraction.padEnd(9, "0").slice(0, 9));
}

const durationIn = (unit: bigint): GoFunction => fn([ANY], (count) => new Duration(toInteger(count) * unit));

const now = (): bigint => BigInt(Date.now()) * UNITS.ms;

export function timeFunctions(env: Environment): Members {
  const local = localZone(env.TZ);
  const at = (nanoseconds: bigint): GoTime => new GoTime({ nanoseconds, zone: local }, local);
  const parseIn = (layout: string, text: string, zone: Zone): GoTime =>
    new GoTime(parseTime(layout, text, zone, zone), local);
  return {
    ...Object.fromEntries(Object.entries(LAYOUTS).map(([name, layout]) => [name, () => layout])),
    Now: () => at(now()),
    Unix: fn([ANY], (value) => at(unixNanoseconds(value))),
    Since: fn([TIME], ({ moment }) => clampedDuration(now() - moment.nanoseconds)),
    Until: fn([TIME], ({ moment }) => clampedDuration(moment.nanoseconds - now())),
    ZoneName: () => at(now()).format("MST"),
    ZoneOffset: () => BigInt(readingOf(at(now()).moment).offset),
    Parse: fn([STRING, TEXT], (layout, text) => new GoTime(parseTime(layout, text, UTC, local), local)),
    ParseLocal: fn([STRING, TEXT], (layout, text) => parseIn(layout, text, env.TZ ? loadZone(env.TZ) : local)),
    ParseInLocation: fn([STRING, STRING, TEXT], (layout, zone, text) =>
      parseIn(layout, text, zone === "Local" ? local : loadZone(zone)),
    ),
    ParseDuration: fn([TEXT], parseDuration),
    Nanosecond: durationIn(UNITS.ns),
    Microsecond: durationIn(UNITS.us),
    Millisecond: durationIn(UNITS.ms),
    Second: durationIn(UNITS.s),
    Minute: durationIn(UNITS.m),
    Hour: durationIn(UNITS.h),
  };
}

import { floorDivide, MONTHS, type Moment, modulo, momentOf, readingOf, WEEKDAYS } from "./calendar.ts";
import { DURATION, Duration, SECOND, UNITS } from "./duration.ts";
import { fn, INT, instanceOf, STRING } from "./signature.ts";
import { formatTime, RFC3339_NANO } from "./time-format.ts";
import { GoObject, int64, type Members, NamedInteger, type Value } from "./values.ts";
import { localZone, UTC, type Zone } from "./zone.ts";

/** Go's zero time, the start of the year 1. */
const ZERO = -62_135_596_800n * SECOND;

class Location extends GoObject {
  readonly type = "*time.Location";

  constructor(readonly zone: Zone) {
    super();
  }

  toString(): string {
    return this.zone.name;
  }

  members(): Members {
    return { String: () => this.zone.name };
  }
}

/** `time.Time`. */
export class GoTime extends GoObject {
  readonly type = "time.Time";

  constructor(
    readonly moment: Moment,
    private readonly local?: Zone,
  ) {
    super();
  }

  format(layout: string): string {
    return formatTime(readingOf(this.moment), layout);
  }

  toString(): string {
    return this.format("2006-01-02 15:04:05.999999999 -0700 MST");
  }

  override marshal(): Value {
    return this.format(RFC3339_NANO);
  }

  members(): Members {
    return { ...this.fields(), ...this.arithmetic() };
  }

  private fields(): Members {
    const { nanoseconds, zone } = this.moment;
    const reading = readingOf(this.moment);
    return {
      Year: () => BigInt(reading.year),
      Month: () => new NamedInteger("time.Month", reading.month, MONTHS[reading.month - 1]),
      Day: () => BigInt(reading.day),
      Hour: () => BigInt(reading.hour),
      Minute: () => BigInt(reading.minute),
      Second: () => BigInt(reading.second),
      Nanosecond: () => BigInt(reading.nanosecond),
      Weekday: () => new NamedInteger("time.Weekday", reading.weekday, WEEKDAYS[reading.weekday]),
      YearDay: () => BigInt(reading.yearDay),
      Unix: () => int64(floorDivide(nanoseconds, SECOND)),
      UnixMilli: () => int64(floorDivide(nanoseconds, UNITS.ms)),
      UnixMicro: () => int64(floorDivide(nanoseconds, UNITS.us)),
      UnixNano: () => int64(nanoseconds),
      IsZero: () => nanoseconds === ZERO,
      IsDST: () => [1, 7].some((month) => readingOf(momentOf({ ...reading, month }, zone)).offset < reading.offset),
      Location: () => new Location(zone),
      Format: fn([STRING], (layout) => this.format(layout)),
      String: () => this.toString(),
    };
  }

  private arithmetic(): Members {
    const { nanoseconds } = this.moment;
    const changed = (change: Partial<Moment>): GoTime => new GoTime({ ...this.moment, ...change }, this.local);
    const since = (other: GoTime): bigint => nanoseconds - other.moment.nanoseconds;
    const roundTo = (unit: bigint, bias: bigint): GoTime =>
      unit <= 0n ? this : changed({ nanoseconds: nanoseconds + bias - modulo(nanoseconds + bias - ZERO, unit) });
    return {
      UTC: () => changed({ zone: UTC }),
      Local: () => changed({ zone: this.local ?? localZone(process.env.TZ) }),
      In: fn([instanceOf("*time.Location", Location)], ({ zone }) => changed({ zone })),
      Add: fn([DURATION], (duration) => changed({ nanoseconds: nanoseconds + duration })),
      AddDate: fn([INT, INT, INT], (years, months, days) => {
        const { year, month, day, ...time } = readingOf(this.moment);
        return changed(momentOf({ ...time, year: year + years, month: month + months, day: day + days }, time.zone));
      }),
      Sub: fn([TIME], (other) => clampedDuration(since(other))),
      Before: fn([TIME], (other) => since(other) < 0n),
      After: fn([TIME], (other) => since(other) > 0n),
      Equal: fn([TIME], (other) => since(other) === 0n),
      Compare: fn([TIME], (other) => BigInt(Math.sign(Number(since(other))))),
      Round: fn([DURATION], (unit) => roundTo(unit, unit / 2n)),
      Truncate: fn([DURATION], (unit) => roundTo(unit, 0n)),
    };
  }
}

export const TIME = instanceOf("time.Time", GoTime);

export function clampedDuration(nanoseconds: bigint): Duration {
  const limit = 2n ** 63n;
  if (nanoseconds >= limit) return new Duration(limit - 1n);
  return new Duration(nanoseconds < -limit ? -limit : nanoseconds);
}

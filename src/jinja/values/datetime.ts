import type { Timestamp } from "../../core/data.ts";
import { bindArguments, parseSignature } from "../builtin.ts";
import { fail } from "../errors.ts";
import {
  clockAt,
  DAY,
  dayNumber,
  type Fields,
  floorDivide,
  formatOffset,
  fromWallClock,
  instantOf,
  isoWeek,
  isValid,
  MIDNIGHT,
  pad,
  SECOND,
  wallClock,
  weekday,
} from "../time/calendar.ts";
import { strftime } from "../time/strftime.ts";
import { TimeDelta } from "./timedelta.ts";
import { TimeZone } from "./timezone.ts";
import { type BinaryOperator, PyFunction, PyObject, Tuple, type Value } from "./value.ts";

const FIELDS = {
  date: ["year", "month", "day"],
  time: ["hour", "minute", "second", "microsecond"],
  datetime: ["year", "month", "day", "hour", "minute", "second", "microsecond"],
} as const;
type Kind = keyof typeof FIELDS;

/** How many characters of `HH:MM:SS.ffffff` each `timespec` keeps. */
const PRECISIONS = new Map(Object.entries({ hours: 2, minutes: 5, seconds: 8, milliseconds: 12, microseconds: 15 }));
const DAYS_BEFORE_1970 = 719_163;

/** Python has these. Left undefined, they would let `default` hide that we do not. */
const UNSUPPORTED =
  /^(astimezone|(utc)?timetuple|timetz|dst|fold|min|max|resolution|today|(utc)?now|combine|strptime|(utc)?fromtimestamp|fromordinal|fromiso(format|calendar))$/;

const asText = (value: Value | undefined): string => (typeof value === "string" ? value : fail("expected a string"));

/** Python's `date`, `time` or `datetime`. */
export class Moment extends PyObject {
  constructor(
    readonly typeName: Kind,
    readonly fields: Fields,
  ) {
    super();
    if (!isValid(fields)) fail("there is no such date or time");
  }

  isoformat(separator = "T", timespec = "auto"): string {
    const { year, month, day, hour, minute, second, microsecond, offset } = this.fields;
    const date = `${pad(year, 4)}-${pad(month)}-${pad(day)}`;
    if (this.typeName === "date") return date;
    const automatic = microsecond ? "microseconds" : "seconds";
    const length = PRECISIONS.get(timespec === "auto" ? automatic : timespec) ?? fail("unknown timespec value");
    const clock = `${pad(hour)}:${pad(minute)}:${pad(second)}.${pad(microsecond, 6)}`.slice(0, length);
    return (this.typeName === "time" ? "" : date + separator) + clock + formatOffset(offset, ":");
  }

  override str(): string {
    return this.isoformat(" ");
  }

  override repr(): string {
    const { second, microsecond, offset } = this.fields;
    const shown: unknown[] = FIELDS[this.typeName].map((name) => this.fields[name]);
    if (this.typeName !== "date" && microsecond === 0) shown.length -= second === 0 ? 2 : 1;
    if (offset !== undefined) shown.push(`tzinfo=${new TimeZone(offset).repr()}`);
    return `datetime.${this.typeName}(${shown.join(", ")})`;
  }

  override format(spec: string): string {
    return spec === "" ? this.str() : this.strftime(spec);
  }

  private zoneName(): string {
    const { offset } = this.fields;
    return offset === undefined ? "" : new TimeZone(offset).str();
  }

  private strftime(format: string): string {
    const expanded = format.replace(/%./gs, (each) => (each === "%f" ? pad(this.fields.microsecond, 6) : each));
    return strftime(expanded, this.fields, this.zoneName());
  }

  override attribute(name: string): Value | undefined {
    const field = FIELDS[this.typeName].find((each) => each === name);
    if (field) return BigInt(this.fields[field]);
    if (name === "tzinfo" && this.typeName !== "date") {
      return this.fields.offset === undefined ? null : new TimeZone(this.fields.offset);
    }
    if (UNSUPPORTED.test(name)) fail(`${this.typeName}.${name} is not supported`);
    const method = this.methods().get(name);
    if (!method) return undefined;
    const [parameters, run] = method;
    return new PyFunction(name, (args, keywords) =>
      run(...bindArguments(name, parseSignature(parameters), args, keywords).args),
    );
  }

  private methods(): Map<string, [parameters: string, run: (...args: Value[]) => Value]> {
    const { fields, typeName } = this;
    const methods: ReturnType<Moment["methods"]> = new Map();
    methods.set("strftime", ["format", (format) => this.strftime(asText(format))]);
    methods.set("isoformat", [
      "sep?, timespec?",
      (sep = "T", spec = "auto") => this.isoformat(asText(sep), asText(spec)),
    ]);
    methods.set("replace", [`${FIELDS[typeName].join("?, ")}?, tzinfo?`, (...args) => this.replaced(args)]);
    if (typeName === "time") return methods;

    const { year, week } = isoWeek(fields);
    methods.set("weekday", ["", () => BigInt(weekday(fields))]);
    methods.set("isoweekday", ["", () => BigInt(weekday(fields) + 1)]);
    methods.set("isocalendar", ["", () => new IsoCalendarDate([year, week, weekday(fields) + 1].map(BigInt))]);
    methods.set("toordinal", ["", () => BigInt(dayNumber(fields) + DAYS_BEFORE_1970)]);
    methods.set("ctime", ["", () => this.strftime("%c")]);
    if (typeName === "date") return methods;

    const { offset, ...naive } = fields;
    methods.set("date", ["", () => new Moment("date", { ...naive, ...MIDNIGHT })]);
    methods.set("time", ["", () => new Moment("time", { ...naive, year: 1900, month: 1, day: 1 })]);
    methods.set("timestamp", ["", () => Number(instantOf(fields)) / 1e6]);
    methods.set("tzname", ["", () => this.zoneName() || null]);
    methods.set("utcoffset", ["", () => (offset === undefined ? null : new TimeDelta(BigInt(offset) * SECOND))]);
    return methods;
  }

  private replaced(args: readonly (Value | undefined)[]): Moment {
    const names = FIELDS[this.typeName];
    const fields = { ...this.fields };
    for (const [index, name] of names.entries()) {
      const given = args[index];
      if (given !== undefined)
        fields[name] = typeof given === "bigint" ? Number(given) : fail(`${name} must be an int`);
    }
    const zone = args[names.length];
    if (zone === null) fields.offset = undefined;
    else if (zone !== undefined)
      fields.offset = zone instanceof TimeZone ? zone.offset : fail("tzinfo is no time zone");
    return new Moment(this.typeName, fields);
  }

  private position(): bigint {
    return wallClock(this.fields) - BigInt(this.fields.offset ?? 0) * SECOND;
  }

  /** Only moments of one kind, both naive or both aware, are a known time apart. */
  private since(other: Value): bigint | undefined {
    if (!(other instanceof Moment) || other.typeName !== this.typeName) return undefined;
    if ((other.fields.offset === undefined) !== (this.fields.offset === undefined)) return undefined;
    return this.position() - other.position();
  }

  override equals(other: Value): boolean {
    return this.since(other) === 0n;
  }
  override compare(other: Value): number | undefined {
    const difference = this.since(other);
    return difference === undefined ? undefined : Number(difference);
  }
  override hashKey(): string {
    return `\ud800${this.typeName} ${this.fields.offset === undefined} ${this.position()}`;
  }

  override operate(operator: BinaryOperator, other: Value, reflected: boolean): Value | undefined {
    const subtracts = operator === "-" && !reflected;
    if (this.typeName === "time" || (operator !== "+" && !subtracts)) return undefined;
    if (other instanceof TimeDelta) {
      const span = this.typeName === "date" ? floorDivide(other.microseconds, DAY) * DAY : other.microseconds;
      const moved = wallClock(this.fields) + (subtracts ? -span : span);
      return new Moment(this.typeName, fromWallClock(moved, this.fields.offset));
    }
    const difference = subtracts ? this.since(other) : undefined;
    return difference === undefined ? undefined : new TimeDelta(difference);
  }
}

class IsoCalendarDate extends Tuple {
  override attribute(name: string): Value | undefined {
    return this.items[["year", "week", "weekday"].indexOf(name)];
  }
}

export function fromTimestamp({ date, time }: Timestamp): Moment {
  if (!time) return new Moment("date", { ...date, ...MIDNIGHT });
  const { offsetMinutes, ...clock } = time;
  return new Moment("datetime", { ...date, ...clock, offset: offsetMinutes && offsetMinutes * 60 });
}

/** A naive `datetime`, as Ansible's `now()` gives. */
export function now(utc: boolean): Moment {
  return new Moment("datetime", { ...clockAt(Date.now(), utc), offset: undefined });
}

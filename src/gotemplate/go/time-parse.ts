import { literally } from "../../core/regexp.ts";
import { decode } from "./bytes.ts";
import { type Clock, daysIn, MONTHS, type Moment, momentOf, readingOf, WEEKDAYS } from "./calendar.ts";
import { LAYOUT_PART } from "./time-format.ts";
import { fixedZone, UTC, type Zone } from "./zone.ts";

interface Fields extends Clock {
  yearDay?: number;
  afternoon?: boolean;
  offset?: number;
  abbreviation?: string;
}

type NumericField = Exclude<keyof Fields, "afternoon" | "abbreviation">;

/** For each numeric part of a layout: the field, what it matches, and its range. */
const NUMBERS: Readonly<Record<string, readonly [NumericField, RegExp, number, number]>> = {
  "2006": ["year", /^\d{4}/, 0, 9999],
  "1": ["month", /^\d\d?/, 1, 12],
  "01": ["month", /^\d\d/, 1, 12],
  "2": ["day", /^\d\d?/, 1, 31],
  _2: ["day", /^ ?\d\d?/, 1, 31],
  "02": ["day", /^\d\d/, 1, 31],
  __2: ["yearDay", /^ {0,2}\d{1,3}/, 1, 366],
  "002": ["yearDay", /^\d{3}/, 1, 366],
  "15": ["hour", /^\d\d?/, 0, 23],
  "3": ["hour", /^\d\d?/, 0, 12],
  "03": ["hour", /^\d\d/, 0, 12],
  "4": ["minute", /^\d\d?/, 0, 59],
  "04": ["minute", /^\d\d/, 0, 59],
  "5": ["second", /^\d\d?/, 0, 59],
  "05": ["second", /^\d\d/, 0, 59],
};

/** A time that names no zone is in `assumed`; one whose offset or abbreviation fits `local` is given in that. */
export function parseTime(layout: string, text: string, assumed: Zone, local: Zone): Moment {
  const fields = new TimeReader(layout, text).read();
  const { offset, abbreviation } = fields;
  if (abbreviation === "UTC") return momentOf(fields, UTC);
  if (offset === undefined && abbreviation === undefined) return momentOf(fields, assumed);
  if (offset !== undefined) {
    const moment = momentOf(fields, fixedZone(abbreviation ?? "", offset));
    const fits = readingOf({ ...moment, zone: local }).offset === offset;
    return fits && (!abbreviation || abbreviation === local.abbreviate(offset)) ? { ...moment, zone: local } : moment;
  }
  const seasons = [fields.month, 1, 7].map((month) => readingOf(momentOf({ ...fields, month }, local)).offset);
  const known = seasons.find((each) => local.abbreviate(each) === abbreviation);
  if (known !== undefined) return { ...momentOf(fields, fixedZone("", known)), zone: local };
  const hours = Number(/^GMT(.+)/.exec(abbreviation ?? "")?.[1] ?? 0);
  return { ...momentOf(fields, UTC), zone: fixedZone(abbreviation ?? "", hours * 3600) };
}

class TimeReader {
  private readonly fields: Fields = { year: 0, month: 1, day: 1, hour: 0, minute: 0, second: 0, nanosecond: 0 };
  private rest: string;

  constructor(
    private readonly layout: string,
    private readonly text: string,
  ) {
    this.rest = text;
  }

  read(): Fields {
    const { fields } = this;
    const pieces = this.layout.split(LAYOUT_PART);
    pieces.forEach((piece, index) => {
      if (index % 2 === 0) this.literal(piece);
      else this.part(piece, pieces[index + 2] ?? "");
    });
    const daysInYear = 337 + daysIn(fields.year, 2);
    this.require(
      this.rest === "" && fields.day <= daysIn(fields.year, fields.month) && (fields.yearDay ?? 1) <= daysInYear,
    );
    if (fields.afternoon === true && fields.hour < 12) fields.hour += 12;
    if (fields.afternoon === false && fields.hour === 12) fields.hour = 0;
    return fields.yearDay ? { ...fields, month: 1, day: fields.yearDay } : fields;
  }

  private require(condition: boolean): void {
    if (!condition) throw new Error(`"${decode(this.text)}" is not a time in the layout "${decode(this.layout)}"`);
  }

  private take(pattern: RegExp): string {
    const [found] = pattern.exec(this.rest) ?? [];
    this.require(found !== undefined);
    this.rest = this.rest.slice(found?.length);
    return found ?? "";
  }

  private literal(text: string): void {
    this.take(new RegExp(`^${literally(text).replace(/ +/g, "(?: +|$$)")}`));
  }

  private part(part: string, nextPart: string): void {
    const { fields } = this;
    const numeric = NUMBERS[part];
    if (numeric) {
      const [field, pattern, least, most] = numeric;
      const value = Number(this.take(pattern));
      this.require(value >= least && value <= most);
      fields[field] = value;
      // Seconds may have a fraction that the layout does not mention.
      if (field === "second" && !/^[.,]/.test(nextPart)) this.fraction(".9");
    } else if (part === "06") fields.year = ((Number(this.take(/^\d\d/)) + 31) % 100) + 1969;
    else if (part.startsWith("Jan")) fields.month = this.name(MONTHS, part) + 1;
    else if (part.startsWith("Mon")) this.name(WEEKDAYS, part);
    else if (/^pm$/i.test(part)) fields.afternoon = this.take(part === "PM" ? /^[AP]M/ : /^[ap]m/) === part;
    else if (part === "MST")
      fields.abbreviation = this.take(/^(UTC|ChST|MeST|GMT([-+]\d+)?|[-+]\d+|(WITA|[A-Z]{3,4}T|[A-Z]{3})(?![A-Z]))/);
    else if (/^[.,]/.test(part)) this.fraction(part);
    else this.offset(part);
  }

  private name(names: readonly string[], part: string): number {
    const spellings = names.map((name) => (part.length === 3 ? name.slice(0, 3) : name).toLowerCase());
    return spellings.indexOf(this.take(new RegExp(`^(${spellings.join("|")})`, "i")).toLowerCase());
  }

  private fraction(part: string): void {
    const found = this.take(part.endsWith("9") ? /^([.,]\d+)?/ : new RegExp(`^[.,]\\d{${part.length - 1}}`));
    this.fields.nanosecond = Number(found.slice(1, 10).padEnd(9, "0"));
  }

  private offset(part: string): void {
    const found = this.take(
      new RegExp(`^(${part.startsWith("Z") ? "Z|" : ""}[-+]${part.slice(1).replace(/\d/g, "\\d")})`),
    );
    const [hours = 0, minutes = 0, seconds = 0] = found.match(/\d\d/g)?.map(Number) ?? [];
    this.require(hours <= 24 && minutes <= 60 && seconds <= 60);
    if (found === "Z") this.fields.abbreviation = "UTC";
    else this.fields.offset = (found.startsWith("-") ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
  }
}

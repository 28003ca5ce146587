import { fail } from "../errors.ts";
import { checkTextSize } from "../limits.ts";
import {
  dayOfYear,
  type Fields,
  formatOffset,
  instantOf,
  isoWeek,
  MONTHS,
  SECOND,
  WEEKDAYS,
  weekday,
} from "./calendar.ts";

/** Directives that stand for others, in the C locale. */
export const COMPOSITES: Readonly<Record<string, string>> = {
  c: "%a %b %e %H:%M:%S %Y",
  D: "%m/%d/%y",
  F: "%Y-%m-%d",
  r: "%I:%M:%S %p",
  R: "%H:%M",
  T: "%H:%M:%S",
  x: "%m/%d/%y",
  X: "%H:%M:%S",
};

type Numeric = readonly [read: (fields: Fields) => number, width: number, padding?: string];

const twelveHour = ({ hour }: Fields): number => hour % 12 || 12;
const sundayFirst = (fields: Fields): number => (weekday(fields) + 1) % 7;

const NUMBERS: Readonly<Record<string, Numeric>> = {
  C: [({ year }) => Math.floor(year / 100), 2],
  d: [({ day }) => day, 2],
  e: [({ day }) => day, 2, " "],
  g: [(fields) => isoWeek(fields).year % 100, 2],
  G: [(fields) => isoWeek(fields).year, 1],
  H: [({ hour }) => hour, 2],
  I: [twelveHour, 2],
  j: [dayOfYear, 3],
  k: [({ hour }) => hour, 2, " "],
  l: [twelveHour, 2, " "],
  m: [({ month }) => month, 2],
  M: [({ minute }) => minute, 2],
  // The C library reads the fields as local time, whatever their zone.
  s: [(fields) => Number(instantOf({ ...fields, microsecond: 0, offset: undefined }) / SECOND), 1, " "],
  S: [({ second }) => second, 2],
  u: [(fields) => weekday(fields) + 1, 1],
  U: [(fields) => Math.floor((dayOfYear(fields) + 6 - sundayFirst(fields)) / 7), 2],
  V: [(fields) => isoWeek(fields).week, 2],
  w: [sundayFirst, 1],
  W: [(fields) => Math.floor((dayOfYear(fields) + 6 - weekday(fields)) / 7), 2],
  y: [({ year }) => year % 100, 2],
  Y: [({ year }) => year, 1],
};

const WORDS: Readonly<Record<string, (fields: Fields) => string | undefined>> = {
  a: (fields) => WEEKDAYS[weekday(fields)]?.slice(0, 3),
  A: (fields) => WEEKDAYS[weekday(fields)],
  b: ({ month }) => MONTHS[month - 1]?.slice(0, 3),
  B: ({ month }) => MONTHS[month - 1],
  h: ({ month }) => MONTHS[month - 1]?.slice(0, 3),
  n: () => "\n",
  p: ({ hour }) => (hour < 12 ? "AM" : "PM"),
  P: ({ hour }) => (hour < 12 ? "am" : "pm"),
  t: () => "\t",
  z: ({ offset }) => formatOffset(offset, ""),
  "%": () => "%",
};

/** As glibc's `strftime` in the C locale. `zone` is what `%Z` prints, if that is known. */
export function strftime(format: string, fields: Fields, zone: string | undefined): string {
  return format.replace(/%([-_0^#]*)(\d*)[EO]?(.)/gs, (whole, flags: string, digits: string, letter: string) => {
    const width = Number(digits);
    checkTextSize(width);
    const padFlag = flags.replace(/[#^]/g, "").at(-1);
    const numeric = NUMBERS[letter];
    if (numeric) {
      const [read, usualWidth, usualPadding = "0"] = numeric;
      const padding = padFlag === undefined ? usualPadding : padFlag === "0" ? "0" : " ";
      return String(read(fields)).padStart(padFlag === "-" ? width : Math.max(width, usualWidth), padding);
    }
    const word = wordFor(letter, fields, zone) ?? whole;
    return withCase(word, letter, flags).padStart(width, padFlag === "0" ? "0" : " ");
  });
}

function wordFor(letter: string, fields: Fields, zone: string | undefined): string | undefined {
  if (letter === "Z") return zone ?? fail("%Z is not supported outside UTC", "use %z, or pass utc=true");
  const composite = COMPOSITES[letter];
  return composite ? strftime(composite, fields, zone) : WORDS[letter]?.(fields);
}

function withCase(word: string, letter: string, flags: string): string {
  if (letter === "P" || (flags.includes("#") && "pZ".includes(letter))) return word.toLowerCase();
  return flags.includes("^") || (flags.includes("#") && "aAbBh".includes(letter)) ? word.toUpperCase() : word;
}

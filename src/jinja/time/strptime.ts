import { fail } from "../errors.ts";
import { DAY, dayNumber, type Fields, fromWallClock, MIDNIGHT, MONTHS, WEEKDAYS, weekday } from "./calendar.ts";
import { COMPOSITES } from "./strftime.ts";

const abbreviated = (names: readonly string[]): string => names.map((name) => name.slice(0, 3)).join("|");
const WEEK = "5[0-3]|[0-4]\\d|\\d";

const PATTERNS: Readonly<Record<string, string>> = {
  a: abbreviated(WEEKDAYS),
  A: WEEKDAYS.join("|"),
  b: abbreviated(MONTHS),
  B: MONTHS.join("|"),
  d: "3[01]|[12]\\d|0?[1-9]| [1-9]",
  f: "\\d{1,6}",
  G: "\\d{4}",
  H: "2[0-3]|[01]?\\d",
  I: "1[0-2]|0?[1-9]",
  j: "36[0-6]|3[0-5]\\d|[12]\\d\\d|0[1-9]\\d|00[1-9]|[1-9]\\d|0?[1-9]",
  m: "1[0-2]|0?[1-9]",
  M: "[0-5]?\\d",
  p: "am|pm",
  S: "6[01]|[0-5]?\\d",
  u: "[1-7]",
  U: WEEK,
  V: "5[0-3]|0[1-9]|[1-4]\\d|\\d",
  w: "[0-6]",
  W: WEEK,
  y: "\\d\\d",
  Y: "\\d{4}",
  z: "[+-]\\d\\d:?[0-5]\\d(?::?[0-5]\\d)?|Z",
  Z: "utc|gmt",
};

type Found = Readonly<Record<string, string | undefined>>;

function toPattern(format: string, seen: Set<string>): string {
  return format.replace(/%(.?)|\s+|[\\^$.*+?()[\]{}|]/gs, (token, letter: string | undefined) => {
    if (letter === undefined) return token.trim() === "" ? "\\s+" : `\\${token}`;
    if (letter === "%") return "%";
    const synonym = "cxXrRT".includes(letter) && COMPOSITES[letter];
    if (synonym) return toPattern(synonym.replace("%e", "%d"), seen);
    if (seen.has(letter)) fail(`the date format has %${letter} twice`);
    seen.add(letter);
    return `(?<${letter}>${PATTERNS[letter] ?? fail(`'${letter}' is a bad directive in a date format`)})`;
  });
}

function indexOfName(names: readonly string[], text: string | undefined): number | undefined {
  return text === undefined ? undefined : names.findIndex((name) => name.toLowerCase().startsWith(text.toLowerCase()));
}

function offsetOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [hours = 0, minutes = 0, seconds = 0] = (text.match(/\d\d/g) ?? []).map(Number);
  const size = hours * 3600 + minutes * 60 + seconds;
  if (hours > 23) fail("a time zone's offset must be less than 24 hours");
  return text.startsWith("-") ? 0 - size : size;
}

function weekdayOf({ a, A, u, w }: Found): number | undefined {
  const number = u ?? w;
  return number === undefined ? indexOfName(WEEKDAYS, a ?? A) : (Number(number) + 6) % 7;
}

/** The day's number when it is given by its place in the year or in a week. */
function countedDay(found: Found, year: number): number | undefined {
  const january = (day: number): Fields => ({ year: Number(found.G ?? year), month: 1, day, ...MIDNIGHT });
  const day = weekdayOf(found);
  if (found.G !== undefined || found.V !== undefined) {
    if (!found.G || !found.V || day === undefined) fail("%G and %V need each other and a weekday");
    return dayNumber(january(4)) - weekday(january(4)) + 7 * (Number(found.V) - 1) + day;
  }
  if (found.j !== undefined) return dayNumber(january(Number(found.j)));
  const week = found.U ?? found.W;
  if (week === undefined || day === undefined) return undefined;
  const shift = found.U === undefined ? 0 : 1;
  const first = (weekday(january(1)) + shift) % 7;
  const weekStart = Number(week) === 0 ? -first : ((7 - first) % 7) + 7 * (Number(week) - 1);
  return dayNumber(january(1)) + weekStart + ((day + shift) % 7);
}

function dateOf(found: Found): Pick<Fields, "year" | "month" | "day"> {
  const short = Number(found.y);
  const year = found.y === undefined ? Number(found.Y ?? 1900) : short + (short <= 68 ? 2000 : 1900);
  const counted = countedDay(found, year);
  if (counted !== undefined) return fromWallClock(BigInt(counted) * DAY);
  const month = found.m === undefined ? (indexOfName(MONTHS, found.b ?? found.B) ?? 0) + 1 : Number(found.m);
  return { year, month, day: Number(found.d ?? 1) };
}

/** As Python's `datetime.strptime` in the C locale. The fields may not make a real date. */
export function strptime(text: string, format: string): Fields {
  const match = new RegExp(`^${toPattern(format, new Set())}`, "i").exec(text);
  if (match?.[0] !== text) fail(`time data '${text}' does not match format '${format}'`);
  const found: Found = match.groups ?? {};
  const afternoon = found.p?.toLowerCase() === "pm" ? 12 : 0;
  return {
    ...dateOf(found),
    hour: found.I === undefined ? Number(found.H ?? 0) : (Number(found.I) % 12) + afternoon,
    minute: Number(found.M ?? 0),
    second: Number(found.S ?? 0),
    microsecond: Number((found.f ?? "").padEnd(6, "0")),
    offset: offsetOf(found.z),
  };
}

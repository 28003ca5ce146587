import { MONTHS, type Reading, WEEKDAYS } from "./calendar.ts";

/** The parts of Go's reference time, `Mon Jan 2 15:04:05 MST 2006`. Splitting on it alternates text and parts. */
export const LAYOUT_PART =
  /(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|0[1-6]|002|15|2006|__2|_2(?!006)|[1-5]|PM|pm|[-Z]07(?:0000|:00:00|00|:00)?|[.,](?:0+|9+)(?!\d))/;

export const RFC3339 = "2006-01-02T15:04:05Z07:00";
export const RFC3339_NANO = "2006-01-02T15:04:05.999999999Z07:00";

export function formatTime(reading: Reading, layout: string): string {
  return layout.replace(new RegExp(LAYOUT_PART, "g"), (part) => formatPart(reading, part));
}

const padded = (value: number, width: number, filler = "0"): string =>
  (value < 0 ? "-" : "") + String(Math.abs(value)).padStart(width, filler);

function formatPart(reading: Reading, part: string): string {
  const { year, month, day, hour, minute, second, nanosecond, yearDay, offset } = reading;
  if (/^[-Z]/.test(part)) return formatOffset(offset, part);
  if (/^[.,]/.test(part)) {
    const fraction = part.charAt(0) + padded(nanosecond, 9).slice(0, part.length - 1);
    return part.endsWith("9") ? fraction.replace(/[.,]?0*$/, "") : fraction;
  }
  if (/^0?[1-5]$/.test(part)) {
    return padded([month, day, hour % 12 || 12, minute, second][Number(part) - 1] ?? 0, part.length);
  }
  if (part === "MST") return reading.zone.abbreviate(offset) || formatOffset(offset, "-0700");
  const spellings: Record<string, string | undefined> = {
    January: MONTHS[month - 1],
    Jan: MONTHS[month - 1]?.slice(0, 3),
    Monday: WEEKDAYS[reading.weekday],
    Mon: WEEKDAYS[reading.weekday]?.slice(0, 3),
    "2006": padded(year, 4),
    "06": padded(Math.max(0, year) % 100, 2),
    _2: padded(day, 2, " "),
    __2: padded(yearDay, 3, " "),
    "002": padded(yearDay, 3),
    "15": padded(hour, 2),
    PM: hour < 12 ? "AM" : "PM",
    pm: hour < 12 ? "am" : "pm",
  };
  return spellings[part] ?? part;
}

function formatOffset(offset: number, part: string): string {
  if (offset === 0 && part.startsWith("Z")) return "Z";
  const size = Math.abs(offset);
  const fields = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60];
  return (offset < 0 ? "-" : "+") + part.slice(1).replace(/0[07]/g, () => padded(fields.shift() ?? 0, 2));
}

import { readFileSync } from "node:fs";

/** `time.Location`. Offsets are seconds east of UTC, and instants seconds since 1970. */
export interface Zone {
  readonly name: string;
  offsetAt(instant: number): number;
  abbreviate(offset: number): string;
}

export function fixedZone(name: string, offset: number): Zone {
  return { name, offsetAt: () => offset, abbreviate: () => name };
}

export const UTC = fixedZone("UTC", 0);

export function loadZone(name: string): Zone {
  if (name === "" || name === "UTC") return UTC;
  const format = tryOffsetFormat(name);
  if (!format) throw new Error(`unknown time zone ${name}`);
  return {
    name,
    offsetAt(instant) {
      const [, sign, hours = 0, minutes = 0, seconds = 0] =
        /GMT([-+])(\d+):(\d+)(?::(\d+))?/.exec(format.format(instant * 1000)) ?? [];
      return (sign === "-" ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
    },
    abbreviate: (offset) => abbreviationsOf(name).get(offset) ?? "",
  };
}

/** The zone that `TZ` names, else the machine's. */
export function localZone(variable: string | undefined): Zone {
  const name = variable?.replace(/^:/, "") ?? new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zone = name && tryOffsetFormat(name) ? loadZone(name) : UTC;
  return variable === undefined ? { ...zone, name: "Local" } : zone;
}

function tryOffsetFormat(timeZone: string): Intl.DateTimeFormat | undefined {
  try {
    return /^[a-z][\w/+-]*$/i.test(timeZone)
      ? new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" })
      : undefined;
  } catch {
    return undefined;
  }
}

/** JavaScript knows the offsets but not names such as "JST". Those are in the system's zone files (RFC 8536). */
function abbreviationsOf(zone: string): Map<number, string> {
  let file: Buffer;
  try {
    file = readFileSync(`/usr/share/zoneinfo/${zone}`);
  } catch {
    return new Map();
  }
  const header = file.lastIndexOf("TZif");
  const [transitions, types] = [file.readUint32BE(header + 32), file.readUint32BE(header + 36)];
  const typesStart = header + 44 + transitions * 9;
  const typesInUse = [0, ...file.subarray(typesStart - transitions, typesStart)];
  return new Map(
    typesInUse.map((type) => {
      const start = typesStart + types * 6 + file.readUint8(typesStart + type * 6 + 5);
      return [file.readInt32BE(typesStart + type * 6), file.toString("latin1", start, file.indexOf(0, start))];
    }),
  );
}

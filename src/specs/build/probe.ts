import { plainText } from "../../core/secret.ts";
import type { Probe } from "../../model/service.ts";
import { HOST_NAME } from "./names.ts";
import type { SpecReader } from "./reader.ts";

const field = (key: string): string[] => ["deploy", "probe", key];

/** The fields that each type of probe has no use for. A fragment may still set them for other specs. */
const UNUSED = { http: ["command"], https: ["command"], tcp: ["command", "path"], command: ["host", "port", "path"] };

function secondsOf(reader: SpecReader, key: string, least: number): number | undefined {
  return reader.parsed(field(key), `a number of seconds from ${least} to 3600`, (text) =>
    /^\d+(\.\d+)?$/.test(text) && Number(text) >= least && Number(text) <= 3600 ? Number(text) : undefined,
  );
}

export const stableSecondsOf = (reader: SpecReader): number | undefined => secondsOf(reader, "stable", 0);

export function pauseSecondsOf(reader: SpecReader): number | undefined {
  return reader.parsed(["deploy", "pause"], "a number of seconds from 0 to 86400", (text) =>
    /^\d+(\.\d+)?$/.test(text) && Number(text) <= 86_400 ? Number(text) : undefined,
  );
}

function timing(reader: SpecReader): Pick<Probe, "tries" | "intervalSeconds" | "timeoutSeconds"> {
  return {
    tries: reader.whole(field("tries"), 1, 10_000) ?? 12,
    intervalSeconds: secondsOf(reader, "interval", 0) ?? 5,
    timeoutSeconds: secondsOf(reader, "timeout", 0.1) ?? 5,
  };
}

function typeOf(reader: SpecReader): Probe["type"] {
  const known = (text: string): Probe["type"] | undefined =>
    Object.hasOwn(UNUSED, text) ? (text as Probe["type"]) : undefined;
  const type =
    reader.parsed(field("type"), "http, https, tcp or command", known) ??
    (reader.written(field("command")) ? "command" : "http");
  const fileOf = (key: string): string => reader.locate(field(key)).file;
  for (const key of UNUSED[type]) {
    if (reader.written(field(key)) !== undefined && fileOf(key) === fileOf("type")) {
      reader.refuse(field(key), `has no use in a ${type} probe`, "remove it, or change the probe's type");
    }
  }
  return type;
}

export function probeOf(reader: SpecReader): Probe | undefined {
  const written = reader.written(["deploy", "probe"]);
  // With `stable` alone, all that must hold is that the process runs.
  const isStableAlone = written instanceof Map && written.size === 1 && written.has("stable");
  if (written === undefined || isStableAlone) return undefined;
  const type = reader.shared("probe type", () => typeOf(reader));
  const times = reader.shared("probe timing", () => timing(reader));
  const needed = type === "command" ? "command" : "port";
  if (reader.written(field(needed)) === undefined)
    return reader.refuse(field(needed), "is missing", `a ${type} probe needs it`);
  if (type === "command") {
    const command = reader.marked(field("command"));
    return command?.text.trim() === ""
      ? reader.refuse(field("command"), "is empty")
      : { type, command: command ?? plainText(""), ...times };
  }
  const address = reader.text(field("host"))?.replace(/^\[(.*)\]$/, "$1") ?? "127.0.0.1";
  const host = reader.checkName(field("host"), address, HOST_NAME) ?? "";
  const port = reader.whole(field("port"), 1, 65_535) ?? 0;
  if (type === "tcp") return { type, host, port, ...times };
  const path = reader.marked(field("path")) ?? plainText("/");
  if (!/^\/[^\s\p{Cc}]*$/u.test(path.text))
    reader.refuse(
      field("path"),
      "must start with / and hold no spaces",
      "encode odd characters with the urlencode filter",
    );
  return { type, host, port, path, ...times };
}

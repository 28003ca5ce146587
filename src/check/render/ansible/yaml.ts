import { type Data, DataTuple, Timestamp, UnsafeText, VaultText } from "../../../core/data.ts";
import { isSecret } from "../../../core/secret.ts";
import { yamlScalar } from "../../../core/yaml/quote.ts";

const padded = (number: number, width = 2): string => String(number).padStart(width, "0");

function timestamp({ date, time }: Timestamp): string {
  const day = `${padded(date.year, 4)}-${padded(date.month)}-${padded(date.day)}`;
  if (!time) return day;
  const { hour, minute, second, microsecond, offsetMinutes: offset } = time;
  const minutes = Math.abs(offset ?? 0);
  const zone =
    offset === undefined ? "" : `${offset < 0 ? "-" : "+"}${padded(Math.floor(minutes / 60))}:${padded(minutes % 60)}`;
  return `${day}T${padded(hour)}:${padded(minute)}:${padded(second)}.${padded(microsecond, 6)}${zone}`;
}

function flow(data: Data): string {
  if (typeof data === "string") return yamlScalar(data);
  if (typeof data === "number") return `!!float "${String(data).replace("Infinity", ".inf").replace("NaN", ".nan")}"`;
  if (data === null || typeof data !== "object") return String(data);
  if (Array.isArray(data)) return `[${data.map(flow).join(", ")}]`;
  if (data instanceof Map)
    return `{${[...data].map(([key, value]) => `? ${flow(key)} : ${flow(value)}`).join(",\n ")}}`;
  if (data instanceof VaultText) return `!vault ${yamlScalar(data.ciphertext)}`;
  if (data instanceof UnsafeText) return `!unsafe ${yamlScalar(data.text)}`;
  if (data instanceof Timestamp) return `!!timestamp "${timestamp(data)}"`;
  if (data instanceof DataTuple) return flow([...data.items]);
  return isSecret(data) ? flow(data.reveal()) : `!!binary "${Buffer.from(data).toString("base64")}"`;
}

/** Unrendered data, with its tags, for Ansible to load back. Nobody reads it, so it has no layout. */
export const dumpData = (data: Data): string => `---\n${flow(data)}\n`;

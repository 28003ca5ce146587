import { scanEnvFile } from "../../core/env-file.ts";
import { concatText, type MarkedText, mapText, type Span, withSecrets } from "../../core/secret.ts";

/** Marks all of an EnvironmentFile as secret but the names of its variables. */
export function hideValues(file: MarkedText): MarkedText {
  const spans = scanEnvFile(file.text).map(({ start, end, valueStart }): Span => {
    // The last line of some base64 looks like a name with nothing but padding after it.
    const isPadding = /^=?\r?$/.test(file.text.slice(valueStart, end));
    return [isPadding ? start : valueStart, end];
  });
  return withSecrets(file, spans);
}

/** A line that gives a process exactly this value. */
export function assignment(name: string, value: MarkedText): MarkedText {
  return concatText([name, '="', mapText(value, (part) => part.replace(/[\\"]/g, "\\$&")), '"\n']);
}

/** The kernel's limit on one `NAME=value`. */
const LONGEST = 128 * 1024 - 1;

/** Why systemd would fail to start a unit with this variable. */
export function whyUnfit(name: string, value: string): string | undefined {
  if (value.includes("\0")) return "holds a NUL character";
  if (/[\p{Noncharacter_Code_Point}\p{Surrogate}]/u.test(value)) return "holds a character that is not valid Unicode";
  return Buffer.byteLength(`${name}=${value}`) > LONGEST ? "is longer than 128 KiB" : undefined;
}

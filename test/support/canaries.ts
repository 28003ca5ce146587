// Looks for a secret in the forms that a template or a program may give it.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

/** A slice this long gives a secret away, and is too long to turn up by chance. */
const SLICE = 8;

/** Each slice of a secret: raw, URL-encoded, in hex, and in base64 wherever the encoding may have started. */
function formsOf(secret) {
  const forms = [];
  for (let start = 0; start + SLICE <= secret.length; start++) {
    const slice = secret.slice(start, start + SLICE);
    const bytes = Buffer.from(slice);
    forms.push(slice, encodeURIComponent(slice), bytes.toString("hex"), bytes.toString("base64").slice(0, 10));
  }
  return forms.map((form) => form.toLowerCase());
}

/** Which of the named secrets a text gives away, each with the text around it. */
export function leaksIn(text, secrets) {
  const lower = text.toLowerCase();
  return Object.entries(secrets).flatMap(([name, secret]) => {
    const form = formsOf(secret).find((each) => lower.includes(each));
    if (form === undefined) return [];
    const at = lower.indexOf(form);
    return `${name}: ${text.slice(Math.max(0, at - 120), at + 80)}`;
  });
}

/** The same for every file under a folder. */
export function leaksUnder(folder, secrets) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.flatMap(({ parentPath, name }) => {
    const bytes = readFileSync(join(parentPath, name));
    const text = (/\.t?gz$/.test(name) ? gunzipSync(bytes) : bytes).toString("latin1");
    return leaksIn(`${name}\n${text}`, secrets).map((leak) => `${join(parentPath, name)}: ${leak}`);
  });
}

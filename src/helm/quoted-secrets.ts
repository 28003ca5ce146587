// Masks what another program prints of the Secrets that it was given.
import { literally } from "../core/regexp.ts";
import { MASK } from "../core/secret.ts";
import type { KubeObject } from "../kube/manifest.ts";
import { hasSensitiveFields, sensitiveFields } from "./sensitive.ts";
import { mapLeaves } from "./values.ts";

/** Masking anything shorter would mostly hit innocent text. */
const SHORTEST = 4;

function hiddenTexts(object: KubeObject): string[] {
  const isSensitive = sensitiveFields(object);
  const texts: string[] = [];
  mapLeaves(object, (leaf, path) => {
    if (leaf === null || typeof leaf === "boolean" || !isSensitive(path)) return leaf;
    const clear =
      object.kind === "Secret" && path[0] === "data" ? Buffer.from(`${leaf}`, "base64").toString() : `${leaf}`;
    // A Secret may hold a whole file of settings, of which a log quotes one value.
    const values = clear.split("\n").flatMap((line) => [line, /[:=]\s*["']?(.*?)["',;]*\s*$/.exec(line)?.[1] ?? ""]);
    const logins = [...clear.matchAll(/:\/\/[^\s:/]*:([^\s@]+)@/g)].map(([, password = ""]) => password);
    const encoded = [
      // Bytes that are no text do not come back from `clear`.
      `${leaf}`,
      Buffer.from(clear).toString("base64"),
      encodeURIComponent(clear),
      JSON.stringify(clear).slice(1, -1),
    ];
    return texts.push(...[...values, ...logins, ...encoded].map((text) => text.trim()));
  });
  return texts.filter((text) => text.length >= SHORTEST);
}

/** Gives a function that masks the sensitive fields of `objects` in a text, also in part and in their usual encodings. */
export function maskerOf(objects: readonly KubeObject[]): (text: string) => string {
  const hidden = [...new Set(objects.filter(hasSensitiveFields).flatMap(hiddenTexts))].sort(
    (a, b) => b.length - a.length,
  );
  return (text) => {
    const found = hidden.filter((each) => text.includes(each));
    return found.length > 0 ? text.replace(new RegExp(found.map(literally).join("|"), "g"), MASK) : text;
  };
}

import type { Json, JsonObject, MarkedJson } from "../../core/secret.ts";
import { isUnder, mapLeaves } from "../values.ts";

function otherCharacter(character: string): string {
  if (/\d/.test(character)) return character === "1" ? "2" : "1";
  return character.toLowerCase() === "b" ? "c" : "b";
}

/** Differs at every position and in length, so that no slice of it equals a slice of the secret. */
function otherText(text: string): string {
  return text.replace(/.$/gm, "$&$&").replace(/./g, otherCharacter) || "b";
}

/** For a chart that takes the secret apart or measures it. */
const otherTextOfSameShape = (text: string): string => text.replace(/[\p{L}\p{N}]/gu, otherCharacter);

function replaceSecrets({ json, secrets }: MarkedJson, changeText: (text: string) => string): MarkedJson {
  const changed = mapLeaves(json, (leaf, path): Json => {
    if (leaf === null || !isUnder(path, secrets)) return leaf;
    if (typeof leaf === "boolean") return !leaf;
    if (typeof leaf === "number") return Number(String(leaf).replace(/\d/g, otherCharacter));
    const text = changeText(String(leaf));
    return text === leaf ? otherText(text) : text;
  });
  return { json: changed as JsonObject, secrets };
}

/** Values whose secrets are all different, to try in order. What a chart renders the same with both is not secret. */
export function standInValues(values: MarkedJson): MarkedJson[] {
  return [replaceSecrets(values, otherText), replaceSecrets(values, otherTextOfSameShape)];
}

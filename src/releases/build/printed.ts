// Finds where in its YAML a template printed a secret, by parsing the text again with those parts changed.
import type { Origin, Problem } from "../../core/errors.ts";
import type { MarkedText } from "../../core/secret.ts";
import { FormatError, parseYamlTree, type YamlNode } from "../../gotemplate/formats/yaml-tree.ts";

const ALPHABET = "abcdefghijklmnopqrstuvwxyzaABCDEFGHIJKLMNOPQRSTUVWXYZA01234567890";
const ESCAPE_OR_LETTER = /\\(?:x\w{2}|u\w{4}|U\w{8}|.)|([\p{L}\p{N}])/gu;

/** The text with other letters and digits in its secret parts, so that as YAML it keeps its shape. */
export function scramble({ text, secrets }: MarkedText): string {
  const other = (match: string, letter?: string): string =>
    letter === undefined ? match : ALPHABET.charAt(ALPHABET.indexOf(letter) + 1);
  let [scrambled, done] = ["", 0];
  for (const [start, end] of secrets) {
    scrambled += text.slice(done, start) + text.slice(start, end).replace(ESCAPE_OR_LETTER, other);
    done = end;
  }
  return scrambled + text.slice(done);
}

function keysOf(node: YamlNode): YamlNode[] {
  if (node.kind === "list") return node.items.flatMap(keysOf);
  return node.kind === "map" ? node.entries.flatMap(([key, value]) => [key, ...keysOf(value)]) : [];
}

/** None for a text that does not parse: its reader says what is wrong. */
export function documentsIn(text: string): YamlNode[] {
  try {
    return parseYamlTree(text);
  } catch (error) {
    if (error instanceof FormatError) return [];
    throw error;
  }
}

export const keysIn = (text: string): YamlNode[] => documentsIn(text).flatMap(keysOf);

const REST_OF_A_KEY = /[^\s:]* *:(\s|$)/y;

/** Keys are never masked. Those of a secret map that is printed whole are names, so only a secret before a colon counts. */
export function secretKeys({ text, secrets }: MarkedText, locate: (line: number) => Origin): Problem[] {
  const beforeColons = secrets.filter(([start, end]) => {
    REST_OF_A_KEY.lastIndex = end;
    return !text.slice(start, end).includes("\n") && REST_OF_A_KEY.test(text);
  });
  if (beforeColons.length === 0) return [];
  const textOf = (key?: YamlNode): string | undefined => (key?.kind === "scalar" ? key.text : undefined);
  const twins = keysIn(scramble({ text, secrets: beforeColons }));
  const changed = keysIn(text).filter((key, index) => textOf(key) !== textOf(twins[index]));
  return changed.map(({ line }) => ({
    at: locate(line),
    message: "this key is made from a secret, but a preview would show it in clear",
    hint: "put the secret in a value, or in a block of text",
  }));
}

import { resolve } from "node:path";
import { type DataMap, setOrigins } from "../core/data.ts";
import { SpecwaveError } from "../core/errors.ts";
import { parseYaml } from "../core/yaml/load.ts";
import { type AnsibleConfig, unquote } from "./config.ts";
import { asVariables, combineVariables, readVariables } from "./data-file.ts";
import { markPasswords } from "./passwords.ts";
import { tryUnescape } from "./python-literal.ts";
import type { Keyring } from "./vault/keyring.ts";

export interface ExtraVarsOptions {
  readonly root: string;
  /** Where the path of an `@file` starts. @default root */
  readonly cwd?: string;
  readonly config?: AnsibleConfig;
  readonly keyring?: Keyring;
}

const FLAG = "--extra-vars";
const FORMS = "write name=value, a YAML or JSON mapping, or @file";

/** The variables of each `-e`, later ones on top. */
export function parseExtraVars(args: readonly string[], options: ExtraVarsOptions): DataMap {
  const { root, cwd = root, config, keyring } = options;
  const layers = args.map((arg) => {
    if (arg.startsWith("@")) {
      const path = config ? config.resolvePath(arg.slice(1), cwd) : resolve(cwd, arg.slice(1));
      return readVariables(root, path, { keyring });
    }
    return /^[[{]/.test(arg) ? asVariables(parseYaml(arg, { file: FLAG }), { file: FLAG }) : parsePairs(arg);
  });
  return combineVariables(layers.map(markPasswords), config?.mergesMaps ?? false);
}

/** `a=1 b="two words"`. Every value is a string. */
function parsePairs(text: string): DataMap {
  const at = { file: FLAG };
  const pairs: DataMap = new Map();
  for (const written of splitWords(text)) {
    const pair = tryReadPair(written);
    // The word is not quoted: it may be half of a password.
    if (!pair)
      throw new SpecwaveError({ at, message: 'a word has no "="', hint: `${FORMS}; quote a value with spaces` });
    pairs.set(...pair);
  }
  setOrigins(pairs, (name) => (pairs.has(name) ? { key: at, value: at } : undefined));
  return pairs;
}

/** Splits at spaces, but not inside quotes or a template's tags. */
function splitWords(text: string): string[] {
  const pieces = trySplitArguments(text);
  if (pieces) return pieces.filter((piece) => !/^[ \n]*$/.test(piece));
  throw new SpecwaveError({ at: { file: FLAG }, message: "a quote or a template tag is never closed", hint: FORMS });
}

/** Gives the words and each blank between them, or `undefined` if a quote or a tag is never closed. */
export function trySplitArguments(text: string): string[] | undefined {
  const words = [""];
  let quote: string | undefined;
  let depth = 0;
  for (const [piece] of text.matchAll(/\\["']|\{[{%#]|[}%#]\}|./gs)) {
    if (piece === '"' || piece === "'") quote = quote === piece ? undefined : (quote ?? piece);
    else if (piece.length === 2 && piece.startsWith("{")) depth++;
    else if (piece.length === 2 && piece.endsWith("}")) depth = Math.max(0, depth - 1);
    if ((piece === " " || piece === "\n") && !quote && depth === 0) words.push(piece, "");
    else words[words.length - 1] += piece;
  }
  return quote || depth > 0 ? undefined : words.filter(Boolean);
}

/** The name and the value of a word such as `a="b c"`. */
export function tryReadPair(written: string): [name: string, value: string] | undefined {
  const word = written.replace(/\\(?:U\w{8}|u\w{4}|x\w{2}|[\\'"abfnrtv])/g, (each) => tryUnescape(each) ?? each);
  const equals = word.search(/(?<=[^\\])=/);
  return equals < 0 ? undefined : [word.slice(0, equals).trim(), unquote(word.slice(equals + 1).trim())];
}

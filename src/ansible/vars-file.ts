import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Data, type DataMap, originOf, setOrigins } from "../core/data.ts";
import type { Origin } from "../core/errors.ts";
import { type MarkedText, maskText } from "../core/secret.ts";
import { parseYaml } from "../core/yaml/load.ts";
import { toSecret } from "../core/yaml/tags.ts";
import { Passing } from "../jinja/runtime/source.ts";
import { normalize, parse } from "../jinja/syntax/parse.ts";
import { DEFAULT_SYNTAX, ParseError } from "../jinja/syntax/settings.ts";
import { type Tag, walk, walkExpression } from "../jinja/syntax/tree.ts";
import { asVariables, markSecret } from "./data-file.ts";
import { markPasswords } from "./passwords.ts";
import type { Scope } from "./scope.ts";

export interface VarsFile {
  /** From the engine's `baseDir`. */
  readonly src: string;
  /** Render the file's whole text before parsing it. */
  readonly template?: boolean;
  /**
   * An expression that names such a variable is left as written, to be rendered when its value is read.
   * @example ["vault_*"]
   */
  readonly keep_raw?: readonly string[];
  /** Where the user asked for the file. */
  readonly at?: Origin;
}

/** Loads a file of variables. `scope` is what its text may read. */
export function loadVarsFile(scope: Scope, { src, template = false, keep_raw = [], at }: VarsFile): DataMap {
  const source = Passing.unwrapped(() => scope.project.readFile(resolve(scope.project.baseDir, src), at));
  const { file } = source.origin();
  const rendered: MarkedText = template
    ? scope.renderText(keepRaw(source.text, keep_raw), { at: { file }, secret: source.secret })
    : { text: source.text, secrets: [] };
  const variables = asVariables(parseYaml(rendered.text, { file }), { file, line: 1 });
  if (source.secret) return markSecret(variables);
  if (rendered.secrets.length === 0) return markPasswords(variables);
  const masked = tryParse(maskText(rendered, () => "masked"));
  return masked instanceof Map ? markPasswords(markChanged(variables, masked)) : markSecret(variables);
}

function nameMatcher(patterns: readonly string[]): RegExp {
  const sources = patterns.map((pattern) =>
    pattern
      .replace(/[^\w*?]/g, "\\$&")
      .replaceAll("*", ".*")
      .replaceAll("?", "."),
  );
  return new RegExp(`^(?:${sources.join("|")})$`);
}

/** Puts `raw` around each `{{ }}` that names a matching variable. */
function keepRaw(source: string, patterns: readonly string[]): string {
  if (patterns.length === 0) return source;
  const matcher = nameMatcher(patterns);
  let text = normalize(source, { ...DEFAULT_SYNTAX, keep_trailing_newline: true });
  const kept: Tag[] = [];
  try {
    walk(parse(text, { ...DEFAULT_SYNTAX, doTag: true }), {
      statement(node) {
        if (node.type !== "print") return;
        walkExpression(node.value, (inner) => {
          if (inner.type === "name" && matcher.test(inner.name) && kept.at(-1) !== node.tag) kept.push(node.tag);
        });
      },
    });
  } catch (error) {
    // Rendering reports it, with its line.
    if (error instanceof ParseError) return source;
    throw error;
  }
  for (const { start, end } of kept.reverse()) {
    text = `${text.slice(0, start)}{%+ raw %}${text.slice(start, end)}{%+ endraw +%}${text.slice(end)}`;
  }
  return text;
}

function tryParse(text: string): Data | undefined {
  try {
    return parseYaml(text);
  } catch {
    return undefined;
  }
}

const sameKeys = (a: DataMap, b: DataMap): boolean => isDeepStrictEqual([...a.keys()], [...b.keys()]);

/** Marks as secret each value that differs when the file is parsed with its secrets masked. */
function markChanged(real: DataMap, masked: DataMap): DataMap {
  const marked: DataMap = new Map();
  for (const [key, value] of real) {
    const other = masked.get(key);
    if (value instanceof Map && other instanceof Map && sameKeys(value, other))
      marked.set(key, markChanged(value, other));
    else marked.set(key, isDeepStrictEqual(value, other) ? value : toSecret(value));
  }
  setOrigins(marked, (key) => originOf(real, key));
  return marked;
}

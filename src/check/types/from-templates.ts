// What a chart's templates add to its `values.yaml`: keys that it leaves out, and maps that are printed whole.
import { type Shape, takesAnything } from "./shape.ts";

type ValuesPath = readonly string[];

export interface ValuesUse {
  readonly path: ValuesPath;
  /** Whatever keys lie beneath it reach the output. */
  readonly isWhole: boolean;
}

const ACTION = /\{\{-?\s*(.*?)\s*-?\}\}/gs;
const TEXT = /"(?:[^"\\]|\\.)*"|`[^`]*`/g;
const REFERENCE = /(?<![\w.)$])(\$\w*)?((?:\.\w+)+|\.)?/g;
const TAKES_WHOLE =
  /\b(to(Yaml|Json|PrettyJson|RawJson|Toml)\w*|range|keys|index|get|dig|hasKey|omit|pick)\b|tplvalues/;

const NAMED_KEY = /\b(hasKey|get|index)\s+(\$\w*(?:\.\w+)*|(?:\.\w+)+)\s+"(\w+)"/g;

/** A key that is written out opens only that key. Otherwise one `hasKey` would let any misspelling beside it pass. */
const withKeysAsFields = (action: string): string =>
  action.replace(NAMED_KEY, (_, verb, map, key) => `${verb === "hasKey" ? "" : verb} ${map}.${key}`);

/** Follows `with` and variables within one file. What a named template does with its argument is not seen. */
export function usesIn(template: string): ValuesUse[] {
  const uses: ValuesUse[] = [];
  const variables = new Map<string, ValuesPath>();
  const scopes: (ValuesPath | undefined)[] = [];

  function resolve(variable: string | undefined, fields = ""): ValuesPath | undefined {
    const steps = fields.split(".").filter(Boolean);
    if (steps.includes("Values")) return steps.slice(steps.indexOf("Values") + 1);
    const start = variable === undefined ? fields !== "" && scopes.at(-1) : variables.get(variable);
    return start ? [...start, ...steps] : undefined;
  }

  for (const [, written = ""] of template.matchAll(ACTION)) {
    const action = withKeysAsFields(written);
    if (action.startsWith("/*")) continue;
    const [, assigned, code = ""] = /^(?:(\$\w+)\s*:?=)?(.*)$/s.exec(action.replace(TEXT, '""')) ?? [];
    const paths = [...code.matchAll(REFERENCE)]
      .map(([, variable, fields]) => resolve(variable, fields))
      .filter((path) => path !== undefined);
    uses.push(...paths.map((path) => ({ path, isWhole: TAKES_WHOLE.test(action) })));
    const [keyword] = /^\w*/.exec(code) ?? [];
    if (assigned && paths[0]) variables.set(assigned, paths[0]);
    if (keyword === "end") scopes.pop();
    else if (keyword === "with") scopes.push(paths[0]);
    else if (keyword === "if") scopes.push(scopes.at(-1));
    else if (keyword === "range" || keyword === "define" || keyword === "block") scopes.push(undefined);
  }
  return uses;
}

function open(shape: Shape): void {
  if (shape.fields) shape.rest ??= {};
  for (const field of shape.fields?.values() ?? []) open(field);
}

/** The top level is never opened: a checksum of all the values would end every check. */
export function addUse(root: Shape, { path, isWhole }: ValuesUse): void {
  let shape = root;
  for (const key of path) {
    if (takesAnything(shape) || !shape.fields) return;
    if (!shape.fields.has(key)) shape.fields.set(key, {});
    shape = shape.fields.get(key) ?? {};
  }
  if (isWhole && path.length > 0) open(shape);
}

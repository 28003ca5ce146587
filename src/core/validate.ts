import type * as z from "zod/mini";
import english from "zod/v4/locales/en.js";
import { type Data, isPlainObject, originAt, Timestamp, toPlain, VaultText } from "./data.ts";
import { type Origin, type Problem, SpecwaveError } from "./errors.ts";
import { childrenOf, fieldsOf } from "./schema-walk.ts";
import { isSecret, type Path } from "./secret.ts";
import { didYouMean } from "./suggest.ts";

type Issue = z.core.$ZodIssue;
/** A problem before it has a place. */
type Finding = Omit<Problem, "at"> & { readonly path: Path };

const { localeError } = english();

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: "text",
  number: "a number",
  bigint: "a number",
  int: "a whole number",
  boolean: "true or false",
  object: "a map",
  record: "a map",
  array: "a list",
  function: "a function",
};

/** Names the type and never the value, which may be a password. */
function typeOf(value: unknown): string {
  if (value === null) return "empty";
  if (Array.isArray(value)) return "a list";
  if (isSecret(value) || value instanceof VaultText) return "a secret";
  if (value instanceof Timestamp) return "a date";
  return typeof value === "boolean" ? "a boolean" : (TYPE_NAMES[typeof value] ?? typeof value);
}

/** A field as users write it: `releases["api@app"].values[0]`. */
export function formatPath(path: Path): string {
  const steps = path.map((step) => (/^[a-z_][\w-]*$/i.test(String(step)) ? `.${step}` : `[${JSON.stringify(step)}]`));
  return steps.join("").replace(/^\./, "") || "the top level";
}

function wrongType(path: Path, expected: readonly string[], value: unknown): Finding {
  // A field that takes any scalar reads it as text.
  const anyScalar = expected.includes("text") && expected.includes("true or false") && expected.includes("a number");
  const wanted = anyScalar ? "text" : [...new Set(expected)].join(" or ");
  if (value === undefined) return { path, message: `${formatPath(path)} is missing`, hint: `add it, as ${wanted}` };
  const scalar = typeof value === "number" || typeof value === "boolean" || value instanceof Timestamp;
  const hint = scalar && expected.includes("text") ? "put it in quotes" : `write ${wanted} here`;
  return { path, message: `${formatPath(path)} must be ${wanted}, but is ${typeOf(value)}`, hint };
}

/** What a union's branch wanted, when the value is not even of its type. */
function expectedBy(issues: readonly Issue[], value: unknown): string[] {
  const [issue] = issues;
  if (issue === undefined || issue.path.length > 0) return [];
  if (issue.code === "invalid_type") return [TYPE_NAMES[issue.expected] ?? issue.expected];
  if (issue.code === "custom" && typeof issue.params?.expected === "string") return [issue.params.expected];
  if (issue.code === "invalid_value" && issue.values.every((each) => typeof each !== typeof value)) {
    return issue.values.map((each) => JSON.stringify(each));
  }
  if (issue.code !== "invalid_union") return [];
  const branches = issue.errors.map((branch) => expectedBy(branch, value));
  return branches.every((branch) => branch.length > 0) ? branches.flat() : [];
}

function valueAt(root: unknown, path: Path): unknown {
  const step = (node: unknown, key: string | number): unknown =>
    isPlainObject(node) || Array.isArray(node) ? Reflect.get(node, key) : undefined;
  return path.reduce(step, root);
}

function notAChoice(path: Path, choices: readonly unknown[], value: unknown): Finding {
  const shown = choices.map((choice) => JSON.stringify(choice));
  if (typeof value !== "string") return wrongType(path, shown, value);
  return { path, message: `${formatPath(path)} cannot be "${value}"`, hint: didYouMean(value, choices.map(String)) };
}

function explain(issue: Issue, parent: Path, schema: z.ZodMiniType, root: unknown): Finding[] {
  const path = [...parent, ...(issue.path as Path)];
  const value = valueAt(root, path);
  const expected = expectedBy([{ ...issue, path: [] }], value);
  if (expected.length > 0) return [wrongType(path, expected, value)];
  switch (issue.code) {
    case "unrecognized_keys": {
      const fields = fieldsOf(path.reduce<z.core.$ZodType[]>(childrenOf, [schema]));
      const where = path.length > 0 ? ` in ${formatPath(path)}` : "";
      return issue.keys.map((key) => ({
        path: [...path, key],
        message: `unknown field "${key}"${where}`,
        hint: didYouMean(key, new Set(fields)),
      }));
    }
    case "invalid_value":
      return [notAChoice(path, issue.values, value)];
    case "invalid_key":
      return issue.issues.map(({ message }) => withHint(path, message));
    case "invalid_union": {
      if ("options" in issue && Array.isArray(issue.options)) return [notAChoice(path, issue.options, value)];
      const near = issue.errors.filter((branch) => expectedBy(branch, value).length === 0);
      const [closest] = near.sort((a, b) => a.length - b.length);
      return closest?.flatMap((each) => explain(each, path, schema, root)) ?? [withHint(path, issue.message)];
    }
    default:
      return [withHint(path, issue.message)];
  }
}

/** A schema's own message may end in what to do, after a line break. */
function withHint(path: Path, text: string): Finding {
  const [message = "", hint] = text.split("\n");
  return { path, message: `${formatPath(path)}: ${message.replace(/^[A-Z](?=[a-z])/, (c) => c.toLowerCase())}`, hint };
}

/** Holds `data` against `schema`, and throws every problem with its place. `at` is where `data` itself was written. */
export function validate<Schema extends z.ZodMiniType>(schema: Schema, data: Data, at: Origin): z.output<Schema> {
  const plain = toPlain(data);
  // Generating code for a schema takes longer than the few checks of one run.
  const result = schema.safeParse(plain, { jitless: true, error: localeError });
  if (result.success) return result.data;
  const problems = result.error.issues
    .flatMap((issue) => explain(issue, [], schema, plain))
    .map(({ path, ...problem }) => ({ ...problem, at: originAt(data, path)?.key ?? at }));
  throw new SpecwaveError(
    problems.sort((a, b) => a.at.file.localeCompare(b.at.file) || (a.at.line ?? 0) - (b.at.line ?? 0)),
  );
}

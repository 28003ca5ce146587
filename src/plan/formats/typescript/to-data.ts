import { isAbsolute, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { type Data, fromPlain, isPlainObject, neverRendered, setOrigins } from "../../../core/data.ts";
import { type Origin, SpecwaveError } from "../../../core/errors.ts";
import { displayPath } from "../../../core/files.ts";
import { isSecret } from "../../../core/secret.ts";
import { mapStrings, toSecret } from "../../../core/yaml/tags.ts";
import { CALL_SITE } from "../../define.ts";
import { Expression } from "./syntax.ts";

type Finder = () => Expression | undefined;

function once(find: Finder): Finder {
  let found: { expression: Expression | undefined } | undefined;
  return () => {
    found ??= { expression: find() };
    return found.expression;
  };
}

/** The files and lines of a stack trace, innermost first. */
export function framesOf(trace: string): { path: string; line: number; column: number }[] {
  return [...trace.matchAll(/^\s+at (?:async )?(?:.*? \()?(.+):(\d+):(\d+)\)?$/gm)].flatMap(
    ([, place = "", line, column]) => {
      const path = place.startsWith("file:") ? fileURLToPath(place) : place;
      return isAbsolute(path) ? [{ path, line: Number(line), column: Number(column) }] : [];
    },
  );
}

/** The innermost line of the user's own that an error passed through. */
export function placeOfError(error: unknown, { root, file }: { root: string; file: string }): Origin {
  const frames = framesOf(error instanceof Error ? (error.stack ?? "") : "");
  const frame = frames.find(({ path }) => path.startsWith(root + sep) && !path.includes(`${sep}node_modules${sep}`));
  return frame ? { file: displayPath(root, frame.path), line: frame.line, column: frame.column } : { file };
}

/** The expression that `defineStack` or `defineService` was called with, or that a component was made with. */
function definitionOf(value: object, root: string): Expression | undefined {
  const [frame] = framesOf(String(Reflect.get(value, CALL_SITE)));
  return frame && Expression.tryFind(frame.path, displayPath(root, frame.path), frame.line);
}

/** There a string is Jinja, but what `secret()` holds is data. */
const isInServices = ([stack, block]: readonly unknown[]): boolean =>
  isPlainObject(stack) && block !== undefined && stack.services === block;

function convert(value: unknown, outer: Finder, root: string, parents: readonly unknown[]): Data {
  if (isSecret(value) && isInServices(parents)) return toSecret(mapStrings(fromPlain(value.reveal()), neverRendered));
  if (!Array.isArray(value) && !isPlainObject(value)) return fromPlain(value);
  const find = once(() => (CALL_SITE in value ? definitionOf(value, root) : undefined) ?? outer());
  if (parents.includes(value)) throw new SpecwaveError({ at: find()?.origin, message: "this value contains itself" });
  const child = (item: unknown, key: string | number): Data =>
    convert(item, () => find()?.tryEntry(key)?.expression ?? find(), root, [...parents, value]);
  const data = Array.isArray(value)
    ? value.map(child)
    : new Map(
        Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, child(item, key)] as const])),
      );
  setOrigins(data, (key) => {
    // A field that was computed has no place of its own, and takes that of what is around it.
    const around = find()?.origin;
    return find()?.tryEntry(String(key))?.origin ?? (around && { key: around, value: around });
  });
  return data;
}

/** A script's value as `Data`, each field with the line that it was written on. `file` is parsed only if one is asked for. */
export function scriptToData(value: unknown, { root, file }: { root: string; file: string }): Data {
  return convert(value, () => Expression.tryFind(resolve(root, file), file), root, []);
}

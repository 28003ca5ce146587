// The `inputs` of a stack that is a function. It runs once, before any input is known, so it gets references to them.
import { isPlainObject } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { isSecret, type Path } from "../../core/secret.ts";
import { formatPath } from "../../core/validate.ts";
import { holdsJinja } from "../../specs/build/fields.ts";
import type { StackContext } from "../stack-types.ts";
import { Given, leavesOf, mapLeaves, type Settled, toValues, Unknown } from "./values.ts";

/** A reference in a template string. Escaping, encoding or trimming that string changes the tabs, and so shows. */
const TOKEN = /\tspecwave-input-([\da-f]*)\t/g;
const REMAINS = /specwave-input-[\da-f]*/i;

/** It is no plain object, so that it is never taken for a map. */
class Reference {}
const references = new WeakMap<object, string>();

function referenceTo(name: string): object {
  const reference = new Proxy(new Reference(), {
    get(_target, property) {
      if (property === Symbol.toPrimitive)
        return (hint: string) => (hint === "number" ? refuseRead(name) : tokenOf(name));
      return typeof property === "symbol" || property === "then" ? undefined : refuseRead(name);
    },
  });
  references.set(reference, name);
  return reference;
}

const tokenOf = (name: string): string => `\tspecwave-input-${Buffer.from(name).toString("hex")}\t`;
const nameIn = (hex: string): string => Buffer.from(hex, "hex").toString();

function refuseRead(name: string): never {
  throw new SpecwaveError({
    message: `inputs.${name} cannot be read, as it is not known while the stack's function runs`,
    hint: "put it in a field or in a template string; compute anything else in the program, with `apply`",
  });
}

export const inputReferences = (): StackContext["inputs"] =>
  new Proxy({}, { get: (_target, name) => (typeof name === "string" ? referenceTo(name) : undefined) });

const inClear = (leaf: unknown): unknown => (isSecret(leaf) ? leaf.reveal() : leaf);

function namesIn(leaf: unknown): string[] {
  const value = inClear(leaf);
  if (typeof value === "string") return [...value.matchAll(TOKEN)].map(([, hex = ""]) => nameIn(hex));
  if (isSecret(leaf) && (Array.isArray(value) || isPlainObject(value)))
    return leavesOf(value).flatMap((each) => namesIn(each.leaf));
  const name = typeof value === "object" && value !== null ? references.get(value) : undefined;
  return name === undefined ? [] : [name];
}

/** Each place where a stack reads an input. */
export function findInputs(stack: unknown): { readonly name: string; readonly path: Path }[] {
  return leavesOf(stack).flatMap(({ leaf, path }) => {
    const value = inClear(leaf);
    if (path.some((step) => REMAINS.test(String(step)))) refuse(path.slice(0, -1), "has an input in a key");
    if (typeof value === "string" && REMAINS.test(value.replace(TOKEN, "")))
      refuse(path, "has an input in a text that was then trimmed, escaped or encoded");
    return namesIn(leaf).map((name) => ({ name, path }));
  });
}

function refuse(path: Path, fault: string): never {
  throw new SpecwaveError({
    message: `${formatPath(path).replace(/\\tspecwave-input-\w*\\t/g, "…")} ${fault}`,
    hint: "make the whole value in the program, and pass that as the input",
  });
}

function fillText(text: string, isHidden: boolean, path: Path, inputs: ReadonlyMap<string, Settled>): unknown {
  const used = namesIn(text).map((name) => ({ name, ...(inputs.get(name) ?? { isKnown: false, isSecret: false }) }));
  const hasSecret = isHidden || used.some((each) => each.isSecret);
  const write = (placeholderOf: (name: string) => string): string =>
    text.replace(TOKEN, (_, hex: string) => {
      const { value, isKnown } = inputs.get(nameIn(hex)) ?? {};
      if (!isKnown) return placeholderOf(nameIn(hex));
      if (value === undefined || typeof value === "object")
        refuse(path, `has inputs.${nameIn(hex)} in a text, but that is no text or number`);
      return String(value);
    });
  const unknown = used.filter(({ isKnown }) => !isKnown).map(({ name }) => name);
  if (unknown.length > 0) return new Unknown(unknown, hasSecret, write);
  if (path[0] !== "services" || !holdsJinja(text)) return new Given(write(String), hasSecret);
  if (hasSecret || used.some(({ value }) => /[{}%#]/.test(String(value))))
    refuse(path, "has Jinja around an input that is secret, or that Jinja would read as its own");
  return write(String);
}

/** The stack with its references replaced. An input that `inputs` lacks is unknown. */
export function withInputs(
  stack: unknown,
  inputs: ReadonlyMap<string, Settled>,
  isHidden = false,
  start: Path = [],
): unknown {
  return mapLeaves(
    stack,
    (leaf, path) => {
      const [name] = namesIn(leaf);
      if (name === undefined) return isHidden && leaf !== undefined && leaf !== null ? new Given(leaf, true) : leaf;
      if (isSecret(leaf)) return withInputs(leaf.reveal(), inputs, true, path);
      if (typeof leaf === "string") return fillText(leaf, isHidden, path, inputs);
      const settled = inputs.get(name) ?? { isKnown: false, isSecret: false };
      return toValues(name, { ...settled, isSecret: isHidden || settled.isSecret });
    },
    start,
  );
}

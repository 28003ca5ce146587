// Makes a plain stack of one that holds given and unknown values.
import type * as z from "zod/mini";
import { neverRendered } from "../../core/data.ts";
import { type Origin, throwIfAny } from "../../core/errors.ts";
import { alternatives, childrenOf } from "../../core/schema-walk.ts";
import { type Path, secret } from "../../core/secret.ts";
import { formatPath } from "../../core/validate.ts";
import { PLACEHOLDERS } from "../../model/from-program.ts";
import { stackSchema } from "../schema.ts";
import { Given, LEFT_OUT, leavesOf, mapLeaves, Unknown } from "./values.ts";

// Fields by their path, with a tab between steps.
const NAME = String.raw`[^\t]*`;
const RELEASE = String.raw`(defaults|releases\t${NAME})\t`;
const SPEC = String.raw`services\t(defaults|specs\t\d+)\t`;
const HOST = String.raw`services\thosts\t${NAME}\t`;
const anyOf = (...fields: string[]): RegExp => new RegExp(String.raw`^(${fields.join("|")})(\t|$)`);

/** These keep a secret out of sight by themselves, and all that is made from it. */
const MARKABLE = anyOf(
  String.raw`${RELEASE}(sets|patches\t\d+\tpatch\t(?!kind|metadata\tname(space)?$)${NAME}|values\t\d+\tvalues|driverURL)`,
  String.raw`repositories\t${NAME}\tpassword`,
  String.raw`tasks\t${NAME}\t(environment|triggers|vars)`,
  String.raw`services\tvars\t\d+\tvalues`,
  `${HOST}(privateKey|becomePassword|vars)`,
  String.raw`${SPEC}(x-${NAME}|description|environments|secrets|exec|artifact\turl|files\t${NAME}\tcontent)`,
  String.raw`${SPEC}(instances|unit)\t${NAME}\t${NAME}`,
  String.raw`${SPEC}deploy\t(before_restart|check|(un)?drain(\trun)?$|probe\t(command|path))`,
);

/** A placeholder here would be fetched from, or connected to. */
const ADDRESSES = anyOf(
  String.raw`${RELEASE}(chart|stores|driverURL|postRenderer|values\t\d+(\tsrc)?$)`,
  "repositories",
  String.raw`${SPEC}artifact($|\t(src|url|sha256))`,
);

/** How a host is reached is no part of what a preview shows. */
const CONNECTION = anyOf(`${HOST}(privateKey|hostKey|become|becomePassword)`, String.raw`services\tssh`);

/** Only a command line can carry a post-renderer's words, or an address in git. */
const POST_RENDERER = anyOf(`${RELEASE}postRenderer`);
const SOURCES = anyOf(String.raw`${RELEASE}(chart\t(name|version)|(values|stores)\t\d+(\tsrc)?$)`);

function needsCommandLine(stack: unknown, path: Path): boolean {
  if (!SOURCES.test(path.join("\t"))) return POST_RENDERER.test(path.join("\t"));
  const address = path.at(-1) === "version" ? [...path.slice(0, -1), "name"] : path;
  const found = address.reduce((node, step) => Reflect.get(Object(node), step), stack);
  return /^git(\+\w+)?:\/\//.test(String(found instanceof Given ? found.value : found));
}

/** Refuses each secret Output that nothing could keep out of sight. */
export function refuseExposed(written: unknown, at: Origin): void {
  const secrets = leavesOf(written).filter(
    ({ leaf }) => (leaf instanceof Given || leaf instanceof Unknown) && leaf.isSecret,
  );
  throwIfAny(
    secrets
      .filter(({ path }) => needsCommandLine(written, path))
      .map(({ path }) => ({
        at,
        message: `${formatPath(path)} is a secret, but would be on a command line, which every user of this machine can read`,
        hint: "pass the secret in `sets`, `patches` or the environment; if this part is no secret, wrap it in `pulumi.unsecret`",
      })),
  );
}

export interface Filled {
  readonly stack: unknown;
  /** The secrets that are in fields which cannot mark them. */
  readonly hidden: readonly { readonly text: string; readonly path: Path }[];
  /** The unknown values for which no placeholder would do. They are left out. */
  readonly unfit: readonly { readonly name: string; readonly path: Path }[];
  /** Those, and the unknown values that a preview does without. */
  readonly leftOut: readonly { readonly name: string; readonly path: Path }[];
}

/** A value at `path`, as the stack's checks must see it. */
function asField(value: unknown, isSecret: boolean, path: Path): unknown {
  const data = path[0] === "services" || (path[0] === "tasks" && path[2] === "vars") ? neverRendered(value) : value;
  return isSecret ? secret(data) : data;
}

function accepts(path: Path, value: unknown): boolean {
  let schemas: z.core.$ZodType[] = [stackSchema];
  for (const step of path) {
    if (schemas.flatMap(alternatives).some(({ _zod }) => _zod.def.type === "unknown")) return true;
    schemas = childrenOf(schemas, step);
  }
  // A field that the stack does not have is reported as that.
  return schemas.length === 0 || schemas.some((schema) => (schema as z.ZodMiniType).safeParse(value).success);
}

/** A secret command would be on a command line, so the shell gets it in a variable. */
function withCommandsHidden(written: unknown): unknown {
  const copy = mapLeaves(written, (leaf) => leaf);
  const tasks: Record<string, unknown>[] = Object.values(Reflect.get(Object(copy), "tasks") ?? {});
  for (const task of tasks.filter((each) => each?.run instanceof Given && each.run.isSecret)) {
    task.environment = { ...(task.environment as object), SPECWAVE_COMMAND: task.run };
    task.run = 'eval "$SPECWAVE_COMMAND"';
  }
  return copy;
}

/** Gives the texts to try for an unknown value, the best first. With none, unknown values are left out. */
export type Placeholders = readonly ((name: string) => string)[];

export const DRAFT: Placeholders = [() => PLACEHOLDERS.text, () => PLACEHOLDERS.number];
export const TWIN: Placeholders = [() => PLACEHOLDERS.twin];
/** For the commands that have no program. Each input has its own text, so that reading another one is a change. */
export const OFFLINE: Placeholders = [
  (name) => `input-${name.toLowerCase().replace(/[^a-z\d]/g, "-")}`,
  () => PLACEHOLDERS.number,
];

/** `mayAddress` allows placeholders in addresses, for a stack that is not built here. */
export function fill(written: unknown, placeholders: Placeholders, mayAddress = false): Filled {
  const hidden: Filled["hidden"][number][] = [];
  const unfit: Filled["unfit"][number][] = [];
  const leftOut: Filled["leftOut"][number][] = [];
  function given(value: unknown, isSecret: boolean, path: Path): unknown {
    if (!isSecret || MARKABLE.test(path.join("\t"))) return asField(value, isSecret, path);
    const text = String(value).trim();
    if (typeof value !== "boolean" && text !== "") hidden.push({ text, path });
    return asField(value, false, path);
  }
  function unknown({ names, isSecret, write }: Unknown, path: Path): unknown {
    const field = path.join("\t");
    const isIdle = CONNECTION.test(field);
    const texts = isIdle || (ADDRESSES.test(field) && !mayAddress) ? [] : placeholders.map(write);
    const text = texts.find((each) => accepts(path, each));
    if (text !== undefined) return isSecret && MARKABLE.test(field) ? secret(text) : text;
    leftOut.push(...names.map((name) => ({ name, path })));
    if (!isIdle) unfit.push(...names.map((name) => ({ name, path })));
    return accepts(path, {}) ? {} : LEFT_OUT;
  }
  const stack = mapLeaves(withCommandsHidden(written), (leaf, path) => {
    if (leaf instanceof Given) return given(leaf.value, leaf.isSecret, path);
    return leaf instanceof Unknown ? unknown(leaf, path) : leaf;
  });
  return { stack, hidden, unfit, leftOut };
}

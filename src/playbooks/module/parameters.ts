// The kinds of parameter that the built-in modules have.
import * as z from "zod/mini";
import type { Data } from "../../core/data.ts";

/** The schemas of paths on the host, in which `~` and `$NAME` are expanded. */
export const PATHS = new WeakSet<object>();
/** The schemas whose value keeps Python's types and the order of its keys. */
export const RAW = new WeakSet<object>();

function marked<Schema extends object>(set: WeakSet<object>, schema: Schema): Schema {
  set.add(schema);
  return schema;
}

export const text = z.string();
export const path = marked(PATHS, z.string());
export const whole = z.int();
export const list = z.array(z.string());
export const data = marked(
  RAW,
  z.custom<Data>((value) => value !== undefined),
);
export const mapping = z.record(z.string(), z.unknown());
export const object = z.object;
export const choice = z.enum;

export const optional = z.optional;
export const fallback = z._default;
export const maybeText = z.optional(text);
export const maybePath = z.optional(path);
export const maybeWhole = z.optional(whole);
export const maybeFlag = z.optional(z.boolean());
export const maybeList = z.optional(list);
export const off = z._default(z.boolean(), false);
export const on = z._default(z.boolean(), true);
/** A switch that specwave has only in its off position, which roles often spell out. */
export const onlyOff = z.optional(z.enum(["no"]));
export const noItems = z._default(list, []);
export const presence = z._default(z.enum(["present", "absent"]), "present");
/** A number is the mode itself, and text is octal or symbolic. */
export const mode = z.optional(z.union([z.string(), z.number()]));

/** What every module that makes a file takes. */
export const FILE_PARAMETERS = {
  mode,
  owner: maybeText,
  group: maybeText,
  attributes: maybeText,
  seuser: maybeText,
  serole: maybeText,
  setype: maybeText,
  selevel: maybeText,
  unsafe_writes: off,
};

/** What those take that replace a file's content. */
export const WRITE_PARAMETERS = { ...FILE_PARAMETERS, backup: off, validate: maybeText };

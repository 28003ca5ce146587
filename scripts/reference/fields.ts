import type * as z from "zod/mini";
import { needsSchema } from "../../src/graph/schema.ts";
import { manifestSchema, stackSchema, taskSchema } from "../../src/plan/schema.ts";
import { releaseSchema, repositoryFieldsSchema } from "../../src/releases/build/schema.ts";
import { serviceSchema, servicesSchema } from "../../src/specs/build/schema.ts";
import { page, table } from "./markdown.ts";
import { type JsonSchema, toJsonSchema } from "./schemas.ts";

const asSchema = (value: unknown): JsonSchema | undefined =>
  typeof value === "object" && value !== null && !Array.isArray(value) ? (value as JsonSchema) : undefined;

function branchesOf(schema: JsonSchema): JsonSchema[] {
  const types = Array.isArray(schema.type) ? schema.type.map((type) => ({ type })) : undefined;
  return (schema.anyOf ?? schema.oneOf ?? types)?.flatMap(branchesOf) ?? [schema];
}

const TYPE_NAMES: Readonly<Record<string, string>> = { string: "text", object: "map", array: "list" };

function typeOf(schema: JsonSchema): string {
  const names = branchesOf(schema).flatMap((branch) => {
    const choices = branch.enum ?? (branch.const === undefined ? undefined : [branch.const]);
    return choices?.map((choice) => `\`${choice}\``) ?? TYPE_NAMES[String(branch.type)] ?? String(branch.type ?? "any");
  });
  const kinds = [...new Set(names)].filter((name) => name !== "null");
  // Any scalar will do for these, and is read as text.
  return ["text", "number", "boolean"].every((name) => kinds.includes(name)) && kinds.length === 3
    ? "text"
    : kinds.join(", ");
}

/** A row for each field, at any depth. `links` names the fields that another section describes. */
function rowsOf(schema: JsonSchema, prefix: string, links: Readonly<Record<string, string>>): string[][] {
  return branchesOf(schema).flatMap((branch) => {
    const [item, entry] = [asSchema(branch.items), asSchema(branch.additionalProperties)];
    const fields = Object.entries(branch.properties ?? {}).flatMap(([name, value]) => {
      const field = asSchema(value) ?? {};
      const path = prefix ? `${prefix}.${name}` : name;
      const plain = field.default !== undefined && typeof field.default !== "object";
      const fallback = branch.required?.includes(name) ? "required" : plain ? `\`${field.default}\`` : "";
      const row = [`\`${path}\``, links[path] ?? typeOf(field), fallback, field.description ?? ""];
      return [row, ...(links[path] ? [] : rowsOf(field, path, links))];
    });
    return [
      ...fields,
      ...(item ? rowsOf(item, `${prefix}[]`, links) : []),
      ...(entry ? rowsOf(entry, `${prefix}.*`, links) : []),
    ];
  });
}

function fields(schema: z.ZodMiniType, links: Readonly<Record<string, string>> = {}): string {
  const rows = rowsOf(toJsonSchema(schema), "", links);
  const unique = rows.filter(([path], index) => rows.findIndex(([other]) => other === path) === index);
  return table(["field", "type", "default", "meaning"], unique);
}

const NEEDS = { needs: "[needs](stack.md#needs)" };
const TOP = { releases: "map of [release](#a-release)", repositories: "map of URL or [repository](#a-repository)" };

export function stackReference(): string {
  return page("Stack reference", [
    "A stack is `stacks/<name>.ts` (`defineStack`) or `stacks/<name>.yml`. Both have these fields.",
    "## A stack",
    fields(stackSchema, {
      ...TOP,
      defaults: "[release](#a-release)",
      services: "[services](#services)",
      tasks: "map of [task](#a-task)",
    }),
    "## A release",
    fields(releaseSchema, NEEDS),
    "## A repository",
    fields(repositoryFieldsSchema),
    "## Services",
    fields(servicesSchema, { specs: "globs and [specs](spec.md)", defaults: "[spec](spec.md)" }),
    "## A task",
    fields(taskSchema, NEEDS),
    "## Needs",
    fields(needsSchema),
    "## A nelmwave manifest",
    fields(manifestSchema, {
      ...TOP,
      Release: "[release](#a-release)",
      Namespace: "map",
      Chart: "map",
      Repository: "[repository](#a-repository)",
    }),
  ]);
}

export function specReference(): string {
  return page("Spec reference", [
    "The fields under `service:` in a YAML spec, and of `defineService`. [Services](../services.md) says how they render.",
    fields(serviceSchema, NEEDS),
  ]);
}

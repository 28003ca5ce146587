// Writes the public types from the schemas. Types that zod infers lose their comments once they are packed, and would
// make every user's compiler read zod's declarations.
import * as z from "zod/mini";
import { duration } from "../../src/core/fields.ts";
import { needsSchema } from "../../src/graph/schema.ts";
import { stackSchema, taskSchema } from "../../src/plan/schema.ts";
import { chartSchema, releaseSchema, repositoryFieldsSchema, setValueSchema } from "../../src/releases/build/schema.ts";
import { serviceSchema, servicesSchema } from "../../src/specs/build/schema.ts";

type Schema = z.core.$ZodType;
const defOf = (schema: Schema): z.core.$ZodTypes["_zod"]["def"] => (schema as z.core.$ZodTypes)._zod.def;

/** A copy of a schema shares its definition, so that is what tells one schema from another. */
const WRITTEN_BY_HAND = new Map<object, string>([
  [defOf(duration), "Duration"],
  [defOf(setValueSchema), "SetValue"],
]);

const NAMED: readonly (readonly [schema: Schema, name: string, comment: string])[] = [
  [stackSchema, "StackConfig", "Everything that one environment runs."],
  [releaseSchema, "ReleaseConfig", "A Helm release, as a stack writes it."],
  [chartSchema, "ChartConfig", "Where a chart is found."],
  [repositoryFieldsSchema, "RepositorySettings", "A chart repository or OCI registry."],
  [servicesSchema, "ServicesConfig", "A stack's services. Paths are relative to the project root."],
  [serviceSchema, "ServiceDefaults", "The fields of a spec. Any string may hold Jinja."],
  [taskSchema, "TaskConfig", "A command or a playbook that is a node of the graph."],
  [needsSchema, "NeedsConfig", "What must be deployed first."],
];

/** The type of each `z.custom`, by what its error says is expected. */
const CUSTOM: Readonly<Record<string, string>> = {
  Jinja: "Jinja",
  text: "Secret",
  "a number": "`${number}`",
  "a secret": "Secret<string | number | boolean>",
  "a function": "Plugin",
  'a share such as "25%"': "`${number}%`",
};

/** A spec in a stack must have its name, which one in a file takes from the file. */
const FIELD_TYPES: Readonly<Record<string, string>> = {
  "ServicesConfig.specs": "string | readonly (string | ServiceSpec)[]",
  "ServicesConfig.defaults": 'Omit<ServiceDefaults, "name">',
};

const HEAD = `// Generated from the schemas by \`npm run generate\`. Do not edit.
import type { Secret } from "../core/secret.ts";
import type { Duration, Jinja, OwnKeys, Plugin, SetValue } from "./fields.ts";

/** A chart repository or OCI registry: its URL, or its settings. */
export type RepositoryConfig = string | RepositorySettings;

/** One binary under systemd on a group of hosts. Any string may hold Jinja. */
export interface ServiceSpec extends ServiceDefaults {
  /** The name of the unit, of the package and of the folder in /etc. */
  name: string;
}
`;

const pascalCase = (text: string): string => text.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());
const union = (types: readonly string[]): string => [...new Set(types)].join(" | ");
const listOf = (item: string): string => (/^[\w<>]+$/.test(item) ? `${item}[]` : `(${item})[]`);

function describe(schema: Schema): string {
  const def = defOf(schema);
  const text = z.globalRegistry.get(schema)?.description ?? ("innerType" in def ? describe(def.innerType) : "");
  const fallback = def.type === "default" || def.type === "prefault" ? def.defaultValue : undefined;
  const tag = fallback === undefined || typeof fallback === "object" ? "" : ` @default ${JSON.stringify(fallback)}`;
  return `${text}${tag}`.replaceAll("*/", "*\\/");
}

class TypeWriter {
  readonly declarations = new Map<string, string>();
  private readonly names = new Map<object, string>(WRITTEN_BY_HAND);

  /** `name` is what an object here is called, unless it has a name already. */
  typeOf(schema: Schema, name: string): string {
    const def = defOf(schema);
    const known = this.names.get(def);
    if (known) return known;
    switch (def.type) {
      case "object":
        return this.declare(schema, name);
      case "union":
        return union(def.options.map((option) => this.typeOf(option, name)));
      case "array":
        return listOf(this.typeOf(def.element, name));
      case "record":
        return `Record<string, ${this.typeOf(def.valueType, name)}>`;
      case "readonly":
        return `${defOf(def.innerType).type === "array" ? "readonly " : ""}${this.typeOf(def.innerType, name)}`;
      case "nullable":
        return `${this.typeOf(def.innerType, name)} | null`;
      case "optional":
      case "default":
      case "prefault":
        return this.typeOf(def.innerType, name);
      case "pipe":
        return this.typeOf(defOf(def.in).type === "transform" ? def.out : def.in, name);
      case "enum":
      case "literal":
        return union([...(schema._zod.values ?? [])].map((value) => JSON.stringify(value)));
      case "string":
      case "number":
      case "boolean":
      case "null":
      case "unknown":
        return def.type;
      default: {
        const type = def.type === "custom" && CUSTOM[def.params?.expected];
        if (type) return type;
        throw new Error(`${name} has a ${def.type} schema that scripts/reference/types.ts has no type for`);
      }
    }
  }

  private declare(schema: Schema, wanted: string): string {
    const def = defOf(schema) as z.core.$ZodObjectDef;
    const [, given, comment] = NAMED.find(([named]) => defOf(named) === def) ?? [];
    let name = given ?? wanted;
    for (let count = 2; this.declarations.has(name); count++) name = `${wanted}${count}`;
    this.names.set(def, name);
    this.declarations.set(name, "");
    const stem = name.replace(/(Config|Defaults|Settings)$/, "");
    const fields = Object.entries(def.shape).map(([key, field]) => {
      const type = FIELD_TYPES[`${name}.${key}`] ?? this.typeOf(field, stem + pascalCase(key));
      const line = field._zod.optin ? `${key}?: ${type} | undefined` : `${key}: ${type}`;
      return `  /** ${describe(field)} */\n  ${line};\n`;
    });
    const hasOwnKeys = [stackSchema, servicesSchema, serviceSchema].some((each) => defOf(each) === def);
    const head = `export interface ${name}${hasOwnKeys ? " extends OwnKeys" : ""}`;
    this.declarations.set(name, `${comment ? `/** ${comment} */\n` : ""}${head} {\n${fields.join("")}}\n`);
    return name;
  }
}

export function configTypes(): string {
  const writer = new TypeWriter();
  for (const [schema, name] of NAMED) writer.typeOf(schema, name);
  return [HEAD, ...writer.declarations.values()].join("\n");
}

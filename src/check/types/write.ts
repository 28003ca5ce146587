// The text of `specwave.gen.ts`.
import type { ChartConfig } from "../../model/config.ts";
import { type Shape, takesAnything } from "./shape.ts";

/** What `--chart`, `--repository` and `--inventory` have named so far, and what each key of `charts` stands for. */
export interface Remembered {
  readonly charts: Readonly<Record<string, ChartConfig & { readonly isNamed?: boolean }>>;
  readonly repositories: Readonly<Record<string, string>>;
  readonly inventories: readonly string[];
}

export interface Generated extends Remembered {
  readonly shapes: ReadonlyMap<string, Shape>;
  readonly groups: readonly string[];
  readonly variables: readonly string[];
}

export const FIRST_LINE = "// Written by `specwave types`. Run that again after a change to a chart or an inventory.";
export const SOURCES_LABEL = "// Sources: ";

/** JavaScript ends a line at two characters that JSON leaves as they are. */
const literal = (value: unknown): string =>
  JSON.stringify(value).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");

function keyText(key: string): string {
  if (key === "__proto__") return `[${literal(key)}]`;
  return /^[A-Za-z_$][\w$]*$/.test(key) ? key : literal(key);
}

export function camelCase(name: string): string {
  const words = name.match(/[A-Za-z\d]+/g) ?? ["chart"];
  return words
    .map((word, index) => (index === 0 ? word.charAt(0).toLowerCase() : word.charAt(0).toUpperCase()) + word.slice(1))
    .join("");
}

const pascalCase = (name: string): string => camelCase(`x ${name}`).slice(1);

function commentText(comment: string | undefined): string {
  const lines = comment
    ?.replaceAll("*/", "*\\/")
    .split(/[\r\n\u2028\u2029]+/)
    .map((line) => line.replace(/\p{Cc}/gu, " "));
  if (!lines) return "";
  return lines.length === 1
    ? `  /** ${lines[0]} */\n`
    : `  /**\n${lines.map((line) => `   * ${line}`.trimEnd()).join("\n")}\n   */\n`;
}

/** Each map gets a name, so that the compiler's errors quote that and not all of its fields. */
class TypeWriter {
  readonly declarations = new Map<string, string>();

  typeOf(shape: Shape, name: string): string {
    if (takesAnything(shape)) return "SetValue";
    const { scalars = [], choices = [], items, fields } = shape;
    const list = items ? [`ReadonlyArray<${this.typeOf(items, `${name}Item`)}>`] : [];
    return `ChartValue<${[...scalars, ...choices.map(literal), ...list, ...(fields ? [this.mapOf(shape, name)] : [])].join(" | ")}>`;
  }

  mapOf({ fields = new Map<string, Shape>(), rest }: Shape, wanted: string): string {
    if (fields.size === 0)
      return `{ readonly [key: string]: ${rest ? `${this.typeOf(rest, `${wanted}Entry`)} | undefined` : "never"} }`;
    let name = wanted;
    for (let count = 2; this.declarations.has(name); count++) name = `${wanted}${count}`;
    this.declarations.set(name, "");
    const lines = [...fields].map(
      ([key, field]) =>
        `${commentText(field.comment)}  ${keyText(key)}?: ${this.typeOf(field, name + pascalCase(key))};\n`,
    );
    this.declarations.set(
      name,
      `export interface ${name} {\n${lines.join("")}${rest ? "  [key: string]: unknown;\n" : ""}}\n`,
    );
    return name;
  }
}

const constants = (entries: readonly (readonly [string, string])[]): string =>
  `{\n${entries.map(([key, value]) => `  ${keyText(key)}: ${value},\n`).join("")}}`;

export function generatedText({ shapes, groups, variables, ...remembered }: Generated): string {
  const writer = new TypeWriter();
  const charts = Object.entries(remembered.charts).map(([key, { name, version }]) => {
    const type = writer.mapOf(shapes.get(key) ?? {}, `${pascalCase(key).replace(/^\d/, "Chart$&")}Values`);
    const fields = `name: ${literal(name)}${version === undefined ? "" : `, version: ${literal(version)}`}`;
    return [key, `{ ${fields} } as Chart<${type}>`] as const;
  });
  const body = [
    `/** The charts, for a release's \`chart\`. Its values are then checked. */\nexport const charts = ${constants(charts)};\n`,
    `/** The groups of the inventories. */\nexport const groups = ${constants(groups.map((name) => [name, literal(name)]))} as const;\n`,
    `/** Each variable, as the Jinja that reads it. */\nexport const vars = ${constants(variables.map((name) => [name, literal(`{{ ${name} }}`)]))} as const;\n`,
    ...writer.declarations.values(),
  ].join("\n");
  const used = ["Chart", "ChartValue", "SetValue"].filter((name) =>
    new RegExp(`(as|:|<) ?${name}\\b`).test(body.replace(/\/\*\*.*?\*\//gs, "")),
  );
  const imports = used.length > 0 ? `import type { ${used.join(", ")} } from "specwave";\n` : "";
  return `${FIRST_LINE}\n${SOURCES_LABEL}${literal(remembered)}\n${imports}\n${body}`;
}

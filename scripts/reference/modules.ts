import type { $ZodType } from "zod/v4/core";
import { choicesOf, definitionOf, takesAnyArgument } from "../../src/playbooks/module/arguments.ts";
import { type AnyModule, FREE_FORM } from "../../src/playbooks/module/define.ts";
import { FILE_PARAMETERS } from "../../src/playbooks/module/parameters.ts";
import { BUILT_IN, COLLECTIONS, SYNONYMS } from "../../src/playbooks/modules/index.ts";
import { page, table } from "./markdown.ts";

const code = (text: string): string => `\`${text}\``;
const namesFor = (names: Readonly<Record<string, string>>, name: string): string[] =>
  Object.keys(names).filter((each) => names[each] === name);

function describeParameter(name: string, schema: $ZodType, { aliases = {} }: AnyModule): string {
  const isRequired = !["optional", "default"].includes(definitionOf(schema).type);
  const names = name === FREE_FORM ? "free form" : [name, ...namesFor(aliases, name)].map(code).join(" or ");
  const choices = choicesOf(schema);
  return (isRequired ? `**${names}**` : names) + (choices ? ` (${choices.join(", ")})` : "");
}

function rowOf([name, module]: readonly [string, AnyModule]): string[] {
  const { shape } = module.args._zod.def;
  const makesFiles = Object.keys(FILE_PARAMETERS).every((each) => each in shape);
  const own = Object.entries(shape).filter(([each]) => !(makesFiles && each in FILE_PARAMETERS));
  const parameters = [
    ...own.map(([each, schema]) => describeParameter(each, schema, module)),
    ...(makesFiles ? ["the file parameters"] : []),
    ...(takesAnyArgument(module) ? [name === "package" ? "those of `apt` or `dnf`" : "any variable"] : []),
  ];
  const collection = COLLECTIONS[name];
  return [
    [name, ...namesFor(SYNONYMS, name)].map(code).join(", ") + (collection ? ` (${collection})` : ""),
    parameters.join(", "),
  ];
}

export const moduleReference = (): string =>
  page("Modules", [
    "The modules that [playbooks](../playbooks.md) can use. Each parameter means what it does in Ansible, and one in bold is required. A parameter or a choice that is not listed is refused.",
    `The file parameters are ${Object.keys(FILE_PARAMETERS).map(code).join(", ")}.`,
    "`include_tasks`, `import_tasks`, `include_role`, `import_role`, `import_playbook` and `meta` take all that they do in Ansible.",
    table(["module", "parameters"], Object.entries(BUILT_IN).map(rowOf)),
  ]);

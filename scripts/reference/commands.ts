import { COMMAND_NAMES, type CommandSpec, loadCommand, type OptionSpec } from "../../src/cli/command.ts";
import { KUBE_OPTIONS } from "../../src/cli/kube-options.ts";
import { LOG_OPTIONS, RENDER_OPTIONS } from "../../src/cli/options.ts";
import { page, table } from "./markdown.ts";

/** Flags that many commands take are listed once. */
const GROUPS: Readonly<Record<string, readonly OptionSpec[]>> = {
  "Variable flags": RENDER_OPTIONS,
  "Cluster flags": KUBE_OPTIONS,
};

function optionRow({ flags, description, choices, default: fallback, repeatable, flagOnly }: OptionSpec): string[] {
  const remarks = [
    choices?.map((choice) => `\`${choice}\``).join(", "),
    fallback && `default \`${fallback}\``,
    repeatable && "repeatable",
    flagOnly && "has no variable",
  ];
  return [`\`${flags}\``, [description, ...remarks].filter(Boolean).join("; ")];
}

const flagTable = (rows: readonly string[][]): string[] =>
  rows.length > 0 ? [table(["argument", "meaning"], rows)] : [];

function commandSection(
  name: string,
  { summary, aliases = [], arguments: args = [], options, examples }: CommandSpec,
): string[] {
  const groups = Object.entries(GROUPS).filter(([, group]) => group.every((option) => options.includes(option)));
  const own = options.filter((option) => !groups.some(([, group]) => group.includes(option)));
  const links = groups.map(([title]) => `[${title.toLowerCase()}](#${title.toLowerCase().replace(" ", "-")})`);
  const sentences = [
    `${summary.replace(/^./, (first) => first.toUpperCase())}.`,
    ...aliases.map((alias) => `Also called \`${alias}\`.`),
    ...(links.length > 0 ? [`It takes the ${links.join(" and the ")}.`] : []),
  ];
  return [
    `## ${name}`,
    sentences.join(" "),
    `\`\`\`sh\n${examples.join("\n")}\n\`\`\``,
    ...flagTable([
      ...args.map(({ name, description, choices }) => optionRow({ flags: name, description, choices })),
      ...own.map(optionRow),
    ]),
  ];
}

export async function cliReference(): Promise<string> {
  const sections = await Promise.all(COMMAND_NAMES.map(async (name) => commandSection(name, await loadCommand(name))));
  return page("CLI reference", [
    "Results go to stdout and logs to stderr. Exit 0 is success and 1 is failure. Exit 2 means that there are differences,\nfrom `render-check` and `diff --detailed-exitcode`.",
    "Each flag has a variable: `--kube-context` is `SPECWAVE_KUBE_CONTEXT`, and `NELMWAVE_KUBE_CONTEXT` is read too. The flag wins.",
    ...sections.flat(),
    ...Object.entries({ ...GROUPS, "Flags of every command": LOG_OPTIONS }).flatMap(([title, group]) => [
      `## ${title}`,
      ...flagTable(group.map(optionRow)),
    ]),
  ]);
}

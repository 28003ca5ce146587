import { COMMAND_NAMES, type CommandSpec, loadCommand, type OptionSpec } from "../command.ts";
import { LOG_OPTIONS } from "../options.ts";
import { valuesFor } from "./values.ts";

const flagsOf = ({ flags }: OptionSpec): string[] => flags.split(/[ ,]+/).filter((word) => word.startsWith("-"));
const takesValue = ({ flags }: OptionSpec): boolean => flags.includes("<");

interface Typed {
  /** By long name: `stack`. */
  readonly values: Record<string, string>;
  readonly positionals: number;
  /** The flag whose value comes next. */
  readonly awaiting?: OptionSpec;
}

function readWords(options: readonly OptionSpec[], words: readonly string[]): Typed {
  const values: Record<string, string> = {};
  let positionals = 0;
  let awaiting: OptionSpec | undefined;
  for (const word of words.flatMap((each) => /^(--[\w-]+)=(.*)$/.exec(each)?.slice(1) ?? each)) {
    if (awaiting) values[flagsOf(awaiting).at(-1)?.slice(2) ?? ""] = word;
    else if (!word.startsWith("-")) positionals++;
    awaiting = awaiting ? undefined : options.find((option) => takesValue(option) && flagsOf(option).includes(word));
  }
  return { values, positionals, awaiting };
}

async function completeCommand(command: CommandSpec, before: readonly string[], word: string): Promise<string[]> {
  const [, flag, value = ""] = /^(--[\w-]+)=(.*)$/.exec(word) ?? [];
  if (flag) {
    const candidates = await completeCommand(command, [...before, flag], value);
    return candidates.map((candidate) => (candidate.startsWith(":") ? candidate : `${flag}=${candidate}`));
  }
  const options = [...command.options, ...LOG_OPTIONS];
  const { values, positionals, awaiting } = readWords(options, before);
  if (!awaiting && word.startsWith("-"))
    return [...options.flatMap(flagsOf).filter((each) => each.startsWith("--")), "--help"];
  const last = command.arguments?.at(-1);
  const slot = awaiting ?? command.arguments?.[positionals] ?? (last?.name.includes("...") ? last : undefined);
  return [...(slot?.choices ?? []), ...(slot?.complete ? await valuesFor(slot.complete, values, word) : [])];
}

/** A shell may put a candidate on the command line as it is, and names come from files that anyone may have edited. */
const INERT = /^[\p{L}\p{N}_@%+=:,./!-]+$/u;

/** The candidates for the last of `words`, or one of `:file` and `:folder` for the shell to fill in. */
export async function complete(words: readonly string[]): Promise<string[]> {
  const [first, ...rest] = words.map((each) => each.replace(/["']/g, ""));
  const word = rest.pop();
  if (word === undefined)
    return [...COMMAND_NAMES, "--help", "--version"].filter((each) => each.startsWith(first ?? ""));
  const commands = await Promise.all(COMMAND_NAMES.map(async (name) => ({ name, ...(await loadCommand(name)) })));
  const command = commands.find(({ name, aliases }) => name === first || aliases?.includes(first ?? ""));
  const candidates = command ? await completeCommand(command, rest, word) : [];
  return [...new Set(candidates)].filter(
    (each) => /^:(file|folder)$/.test(each) || (each.startsWith(word) && INERT.test(each)),
  );
}

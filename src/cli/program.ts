import { Argument, Command, Option } from "commander";
import { SpecwaveError } from "../core/errors.ts";
import { type LogLevel, logSettings } from "../core/log.ts";
import { VERSION } from "../core/version.ts";
import { COMMAND_NAMES, type CommandSpec, loadCommand, type OptionSpec } from "./command.ts";
import { LOG_OPTIONS } from "./options.ts";

function parseValue(spec: OptionSpec, source: string, text: string): string | number {
  if (spec.choices && !spec.choices.includes(text)) {
    throw new SpecwaveError({
      message: `${source} cannot be "${text}"`,
      hint: `choose from: ${spec.choices.join(", ")}`,
    });
  }
  if (spec.minimum === undefined) return text;
  if (/^\d+$/.test(text) && Number(text) >= spec.minimum) return Number(text);
  throw new SpecwaveError(`${source} takes a whole number from ${spec.minimum} up, not "${text}"`);
}

function parseSwitch(variable: string, text: string): boolean {
  if (/^(1|t|true|yes|on)$/i.test(text)) return true;
  if (/^(0|f|false|no|off)$/i.test(text)) return false;
  throw new SpecwaveError(`${variable} must be true or false, not "${text}"`);
}

/** The value that `SPECWAVE_*` or `NELMWAVE_*` gives an option. */
function fromEnvironment(spec: OptionSpec, option: Option): unknown {
  const suffix = option.name().toUpperCase().replaceAll("-", "_");
  const variable = [`SPECWAVE_${suffix}`, `NELMWAVE_${suffix}`].find((name) => process.env[name]);
  const text = variable && process.env[variable];
  if (!variable || !text || spec.flagOnly) return undefined;
  if (!option.required && !option.optional) return parseSwitch(variable, text) !== option.negate;
  return spec.repeatable ? [text] : parseValue(spec, variable, text);
}

function createOption(spec: OptionSpec): Option {
  const option = new Option(spec.flags, spec.description);
  if (spec.choices) option.choices(spec.choices);
  if (spec.default !== undefined) option.default(parseValue(spec, spec.flags, spec.default));
  if (spec.repeatable) option.argParser((text: string, earlier: string[] = []) => [...earlier, text]);
  else if (spec.counted) option.argParser((_, earlier: number = 0) => earlier + 1);
  else if (spec.joinedBy)
    option.argParser((text, earlier?: string) => [earlier ?? [], text].flat().join(spec.joinedBy));
  else if (option.required) option.argParser((text) => parseValue(spec, `--${option.name()}`, text));
  return option;
}

function addCommand(program: Command, name: string, spec: CommandSpec): void {
  const command = program.command(name).description(spec.summary);
  command.aliases([...(spec.aliases ?? [])]);
  for (const { name, description, choices } of spec.arguments ?? []) {
    const argument = new Argument(name, description);
    command.addArgument(choices ? argument.choices(choices) : argument);
  }
  const options = [...spec.options, ...LOG_OPTIONS].map((each) => [each, createOption(each)] as const);
  for (const [, option] of options) command.addOption(option);
  command.addHelpText("after", `\nExamples:\n${spec.examples.map((line) => `  ${line}`).join("\n")}`);
  command.action(async () => {
    const values = command.opts();
    for (const [each, option] of options) {
      const key = option.attributeName();
      if (command.getOptionValueSource(key) === "cli") continue;
      values[key] = fromEnvironment(each, option) ?? values[key] ?? (each.repeatable ? [] : undefined);
    }
    logSettings.level = values.logLevel as LogLevel;
    logSettings.format = values.logFormat === "auto" ? (process.stderr.isTTY ? "console" : "json") : values.logFormat;
    process.exitCode = await spec.run(values as never, command.args);
    if (spec.exitsAtOnce) process.stdout.write("", () => process.stderr.write("", () => process.exit()));
  });
}

/** Loads only the command that `argv` names; help and typos need them all. */
export async function createProgram(argv: readonly string[]): Promise<Command> {
  const program = new Command("specwave")
    .description("Helm releases and systemd services in one typed graph, previewed and applied by Pulumi")
    .version(VERSION)
    .showHelpAfterError("(add --help for usage)")
    .addHelpText("after", "\nExamples:\n  specwave init\n  specwave diff -s prod\n  specwave up -s prod -l tier=db");
  const named = COMMAND_NAMES.filter((name) => name === argv[0]);
  const names = named.length > 0 ? named : COMMAND_NAMES;
  const specs = await Promise.all(names.map(async (name) => [name, await loadCommand(name)] as const));
  for (const [name, spec] of specs) addCommand(program, name, spec);
  return program;
}

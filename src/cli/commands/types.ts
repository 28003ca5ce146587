import type { CommandSpec } from "../command.ts";
import { VAULT_OPTIONS, type VaultOptions } from "../options.ts";

export interface TypesFlags extends VaultOptions {
  readonly out?: string;
  readonly check?: boolean;
  readonly chart: readonly string[];
  readonly repository: readonly string[];
  readonly inventory: readonly string[];
}

export const command: CommandSpec<TypesFlags> = {
  summary: "write the types of the project's charts, groups and variables, so that the compiler checks them",
  options: [
    {
      flags: "--out <file>",
      description: "the file to write (default: stacks/specwave.gen.ts)",
      complete: "file",
      flagOnly: true,
    },
    { flags: "--check", description: "write nothing, and exit 1 if the file is stale", flagOnly: true },
    {
      flags: "--chart <chart>",
      description: "a chart that no stack uses, as NAME or NAME@VERSION; the file remembers it",
      repeatable: true,
      flagOnly: true,
    },
    {
      flags: "--repository <alias=url>",
      description: "a repository for --chart that no stack declares",
      repeatable: true,
      flagOnly: true,
    },
    {
      flags: "-i, --inventory <source>",
      description: "an inventory that no stack uses",
      repeatable: true,
      complete: "file",
      flagOnly: true,
    },
    ...VAULT_OPTIONS,
  ],
  examples: ["specwave types", "specwave types --check", "specwave types --chart ./charts/api --out specwave.gen.ts"],
  run: async (options) => (await import("../offline/types.ts")).runTypes(options),
};

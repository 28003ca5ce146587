import { print } from "../../core/terminal.ts";
import type { Initialized, InitRequest, InitStep } from "../../operations/init/init.ts";
import { requireConsent } from "../ask.ts";
import type { CommandSpec } from "../command.ts";

interface Options {
  readonly yes?: boolean;
  readonly ci?: InitRequest["ci"];
}

function nextSteps({ stacks, notes }: Initialized): string {
  const stack = stacks.find((name) => !name.startsWith("prod")) ?? stacks[0];
  if (stack === undefined)
    return [
      ...notes,
      'Import the components from "specwave/pulumi", and check the set-up with `npx specwave doctor`.',
    ].join("\n");
  const steps = [
    [`doctor -s ${stack}`, "checks the programs, the cluster and the passwords"],
    [`graph -s ${stack}`, "shows the units and their order"],
    [`diff -s ${stack}`, "shows what `up` would change"],
    ["render-check", "after a commit and an edit: shows what the edit changes"],
  ];
  const commands = steps.map(([command, effect]) => `  npx specwave ${command?.padEnd(24)} ${effect}`);
  return [...notes, "", "Next:", ...commands].join("\n");
}

export const command: CommandSpec<Options> = {
  summary: "make this folder a project: an example, or stacks for the inventories and manifest that are here",
  options: [
    { flags: "-y, --yes", description: "write the files without asking" },
    {
      flags: "--ci <system>",
      description: "also write a workflow that reviews and deploys",
      choices: ["github", "gitlab"],
    },
  ],
  examples: ["specwave init", "specwave init --yes --ci github"],
  async run({ yes, ci }) {
    const { init } = await import("../../operations/init/init.ts");
    async function review(steps: readonly InitStep[]): Promise<void> {
      for (const { action, path } of steps) print(`  ${action.padEnd(6)} ${path}`);
      if (!yes && steps.some(({ action }) => action !== "keep")) await requireConsent("Write these files?");
    }
    print(`\n${nextSteps(await init({ root: process.cwd(), ci, review }))}`);
    return 0;
  },
};

import { print } from "../../core/terminal.ts";
import { requireConsent } from "../ask.ts";
import type { CommandSpec } from "../command.ts";
import { CONSENT_OPTIONS, type ConsentOptions } from "../deploy-options.ts";
import { STACK_OPTIONS, type StackOptions } from "../options.ts";

interface Options extends StackOptions, ConsentOptions {
  readonly claim?: boolean;
}

export const command: CommandSpec<Options> = {
  summary: "mend a damaged state, and touch nothing that is deployed",
  options: [
    ...STACK_OPTIONS,
    { flags: "--claim", description: "record this repository as the one that the state belongs to", flagOnly: true },
    ...CONSENT_OPTIONS,
  ],
  examples: ["specwave repair -s prod"],
  async run(options) {
    const { repair } = await import("../../operations/repair.ts");
    async function review(stack: string, steps: readonly string[]): Promise<void> {
      print([`The state of ${stack}:`, ...steps.map((step) => `- ${step}`)].join("\n"));
      // A damaged state is of no use to anyone, so only a claim needs consent where there is no terminal.
      if (!options.yes && (options.claim || process.stdin.isTTY)) await requireConsent("Change the state?");
    }
    const { stack, wasChanged } = await repair({ ...options, review });
    print(
      wasChanged ? `The state of ${stack} is mended. Run \`specwave diff\` next.` : `The state of ${stack} is sound.`,
    );
    return 0;
  },
};

import { print, printable } from "../../core/terminal.ts";
import type { CommandSpec } from "../command.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import { withProgress } from "../operate.ts";
import { STACK_OPTIONS, type StackOptions } from "../options.ts";

interface Options extends StackOptions {
  readonly follow?: boolean;
  readonly since?: string;
  readonly lines?: number;
  readonly limit?: string;
}

export const command: CommandSpec<Options> = {
  summary: "print a service's journal from each host, or the logs of a release's pods, with secrets masked",
  arguments: [{ name: "<unit>", description: "a release or a service", complete: "unit" }],
  options: [
    { flags: "-f, --follow", description: "keep printing new lines, until Ctrl-C", flagOnly: true },
    { flags: "--since <duration>", description: "only lines newer than this, such as 1h", flagOnly: true },
    {
      flags: "-n, --lines <count>",
      description: "the last lines of each host or container (default: 100, or all with --since)",
      minimum: 0,
      flagOnly: true,
    },
    { flags: "--limit <pattern>", description: "read these hosts only", flagOnly: true },
    // Here -f follows, as it does for journalctl and kubectl.
    ...STACK_OPTIONS.map((option) => ({ ...option, flags: option.flags.replace(/^-f, /, "") })),
    ...KUBE_OPTIONS,
  ],
  examples: ["specwave logs -s prod uploader --since 1h", "specwave logs -s prod uploader -f --limit web1"],
  async run(options, [name = ""]) {
    const { logs } = await import("../../operations/logs.ts");
    const onLine = (source: string, line: string): void => print(printable(`[${source}] ${line}`));
    // After `| head`, nobody is left to follow for.
    process.stdout.once("error", () => process.exit());
    await withProgress(options, (common) => logs({ ...options, ...common, name, onLine }));
    return 0;
  },
};

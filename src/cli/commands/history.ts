import { print } from "../../core/terminal.ts";
import type { CommandSpec } from "../command.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import { withProgress } from "../operate.ts";
import { JSON_OPTION, STACK_OPTIONS, type StackOptions } from "../options.ts";
import { formatHistory } from "../print/history.ts";

interface Options extends StackOptions {
  readonly json?: boolean;
}

export const command: CommandSpec<Options> = {
  summary: "list a unit's revisions, with their time, user, commit and outcome",
  arguments: [{ name: "<unit>", description: "a release or a service", complete: "unit" }],
  options: [...STACK_OPTIONS, JSON_OPTION, ...KUBE_OPTIONS],
  examples: ["specwave history -s prod api@app"],
  async run(options, [name = ""]) {
    const { history } = await import("../../operations/history.ts");
    const result = await withProgress(options, (common) => history({ ...options, name, ...common }));
    print(options.json ? JSON.stringify(result, null, 2) : formatHistory(result.revisions));
    return 0;
  },
};

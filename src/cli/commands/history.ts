import { print } from "../../core/terminal.ts";
import type { CommandSpec } from "../command.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import { JSON_OPTION, STACK_OPTIONS, type StackOptions } from "../options.ts";

interface Options extends StackOptions {
  readonly json?: boolean;
}

export const command: CommandSpec<Options> = {
  summary: "list a unit's revisions, with their time, user, commit and outcome",
  arguments: [{ name: "<unit>", description: "a release or a service", complete: "unit" }],
  options: [...STACK_OPTIONS, JSON_OPTION, ...KUBE_OPTIONS],
  examples: ["specwave history -s prod api@app"],
  async run(options, [name = ""]) {
    const { inSession } = await import("../deploy.ts");
    const { findDeployed, requireState } = await import("../../operations/deployed.ts");
    const { findWorkspace } = await import("../../pulumi/engine/open.ts");
    const { formatHistory } = await import("../print/history.ts");
    const { history } = await import("../../operations/rollback.ts");
    const workspace = await findWorkspace(options);
    const { unit, deployed } = findDeployed(await requireState(workspace), name);
    const revisions = await inSession(workspace, options, (session) => history(session, deployed));
    const { stack } = workspace;
    print(options.json ? JSON.stringify({ stack, unit, revisions }, null, 2) : formatHistory(revisions));
    return 0;
  },
};

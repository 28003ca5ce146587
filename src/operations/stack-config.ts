// Asks Pulumi for a stack's config, where the file alone does not say it.
import { SpecwaveError } from "../core/errors.ts";
import { tryFindProjectFile } from "../model/program.ts";
import type { LoadOptions } from "../plan/load.ts";
import type { Target } from "../plan/target.ts";
import { pulumi } from "../pulumi/engine/cli.ts";
import { openWorkspace } from "../pulumi/engine/workspace.ts";

export function withPulumiConfig({ root, name }: Target, fullName: string = name): LoadOptions {
  async function askPulumi(): ReturnType<NonNullable<LoadOptions["askPulumi"]>> {
    if (!tryFindProjectFile(root)) {
      const message = `Pulumi.${name}.yaml has secrets or an environment, and only a Pulumi project can open those`;
      throw new SpecwaveError({ message, hint: "run `specwave init`, which writes Pulumi.yaml" });
    }
    const workspace = openWorkspace(root, fullName, undefined);
    const printed = await pulumi(workspace, ["config", "--json", "--show-secrets", "--stack", fullName]);
    const entries = Object.entries<{ value?: string; secret: boolean }>(JSON.parse(printed));
    const values = entries.map(([key, { value = "", secret }]) => [key, { text: value, isSecret: secret }] as const);
    return { project: workspace.project, values: new Map(values) };
  }
  return { askPulumi };
}

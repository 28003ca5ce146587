// Mends a damaged state. No run can write to a state until it is mended, so none can slip in between a read and a write.
import { SpecwaveError } from "../../core/errors.ts";
import { displayPath } from "../../core/files.ts";
import { DamagedState, Locked, pulumi } from "./cli.ts";
import { mendResources } from "./integrity.ts";
import { isCutShort, restoreState, tryFindGoodCopy } from "./local-state.ts";
import { tryExport } from "./state.ts";
import type { Workspace } from "./workspace.ts";

export interface Repair {
  /** What is wrong and what will be done, in words. */
  readonly steps: readonly string[];
  make(): Promise<void>;
}

function beyondRepair(fault: string): SpecwaveError {
  return new SpecwaveError({
    message: `the state cannot be mended from here: ${fault}`,
    hint: "in the backend, put back its .bak file or an earlier version; or delete it, and the next `up` adopts what is deployed",
  });
}

function restoration(workspace: Workspace): Repair {
  const copy = tryFindGoodCopy(workspace);
  const remedy =
    copy === undefined
      ? "no good copy is left, so it starts empty, and the next `up` adopts what is deployed"
      : `its last good copy, ${displayPath(workspace.root, copy)}, takes its place`;
  return {
    steps: [`the state's file is cut short: ${remedy}`],
    async make() {
      const holders = restoreState(workspace, copy);
      if (holders.length > 0) throw new Locked(workspace.stack, holders);
    },
  };
}

/** The next repair that a state needs. A restored copy may need its edges mended in turn. */
export async function tryFindRepair(workspace: Workspace): Promise<Repair | undefined> {
  if (isCutShort(workspace)) return restoration(workspace);
  // The secrets stay encrypted on the way.
  const exported = await tryExport(workspace).catch((error: unknown) => {
    throw error instanceof DamagedState ? beyondRepair(error.fault) : error;
  });
  const { resources, faults } = mendResources(exported?.deployment?.resources ?? []);
  if (faults.length === 0) return undefined;
  const [left] = mendResources(resources).faults;
  if (left !== undefined) throw beyondRepair(left);
  const input = JSON.stringify({ ...exported, deployment: { ...exported?.deployment, resources } });
  return {
    steps: faults,
    make: async () => void (await pulumi(workspace, ["stack", "import", "--stack", workspace.fullName], { input })),
  };
}

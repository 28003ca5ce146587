import { join } from "node:path";
import { logSettings } from "../../core/log.ts";
import { kubeSettingsIn } from "../../model/kube.ts";
import type { Unit } from "../../model/unit.ts";
import { findRoot, findTarget, listTargets, type Target } from "../../plan/target.ts";
import type { Completion } from "../command.ts";

type Flags = Readonly<Record<string, string>>;
type Named = Pick<Unit, "id" | "labels">;

async function plannedUnits(folder: string): Promise<readonly Named[]> {
  const { readPlanfile } = await import("../../plan/saved/read.ts");
  return readPlanfile(folder).plan.units;
}

/** A stack is read afresh. A manifest's built plan comes first, as rendering it may need variables or a network. */
async function unitsOfTarget(target: Target, { output }: Flags): Promise<readonly Named[]> {
  const { DEFAULT_PLAN_FOLDER } = await import("../../plan/saved/format.ts");
  const planned = (): Promise<readonly Named[]> => plannedUnits(output ?? join(target.root, DEFAULT_PLAN_FOLDER));
  const declared = async (): Promise<readonly Named[]> => {
    const [{ loadStack }, { openStack }] = await Promise.all([
      import("../../plan/load.ts"),
      import("../../plan/build.ts"),
    ]);
    return (await openStack(await loadStack(target))).units;
  };
  return target.kind === "manifest" ? planned().catch(declared) : declared().catch(planned);
}

async function unitsOf(flags: Flags): Promise<readonly Named[]> {
  if (flags.plan) return plannedUnits(flags.plan);
  const { stack = process.env.SPECWAVE_STACK, file } = flags;
  const targets = stack || file ? [findTarget({ stack, file })] : listTargets(findRoot(process.cwd()));
  return (await Promise.all(targets.map((target) => unitsOfTarget(target, flags)))).flat();
}

/** Keys, or after `key=` its values, keeping the requirements already typed. */
function selectors(units: readonly Named[], word: string): string[] {
  const [, done = "", key, operator] = /^(.*,)?(?:([^=!]+)(!=|==|=))?/.exec(word) ?? [];
  const labels = units.flatMap((unit) => Object.entries(unit.labels));
  if (key === undefined) return labels.map(([name]) => `${done}${name}=`);
  return labels.filter(([name]) => name === key).map(([, value]) => `${done}${key}${operator}${value}`);
}

async function lookUp(kind: Completion, flags: Flags, word: string): Promise<string[]> {
  if (kind === "file" || kind === "folder") return [`:${kind}`];
  if (kind === "stack") return listTargets(findRoot(process.cwd())).map(({ name }) => name);
  if (kind === "kube-context") {
    const typed = flags["kube-config"] ? { KUBE_CONFIG: flags["kube-config"] } : {};
    return (await import("../../kube/config.ts")).contextNames({ ...kubeSettingsIn(process.env), ...typed });
  }
  const units = await unitsOf(flags);
  return kind === "unit" ? units.map(({ id }) => id) : selectors(units, word);
}

/** A project that does not load has nothing to offer; a Tab press is no place for its error. */
export async function valuesFor(kind: Completion, flags: Flags, word: string): Promise<string[]> {
  logSettings.write = () => {};
  return (await lookUp(kind, flags, word).catch(() => [])).sort();
}

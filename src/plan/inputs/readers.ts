// Finds which units of a stack read which inputs.
import { SpecwaveError, throwIfAny } from "../../core/errors.ts";
import type { Path } from "../../core/secret.ts";
import { formatPath } from "../../core/validate.ts";
import { normalizeIdentity } from "../../graph/identity.ts";
import { keyOf, type Unit, type UnitKey } from "../../model/unit.ts";
import type { OpenStack } from "../build.ts";
import type { locator } from "../stack.ts";
import { fill } from "./fill.ts";
import { findInputs, withInputs } from "./references.ts";

/** These shape the graph, which must be known before any input is. */
const SHAPING = new RegExp(
  [
    String.raw`[^\t]*$|(releases|tasks|services|repositories)\t[^\t]*$|services\t(hosts|specs)\t[^\t]*$`,
    String.raw`(defaults|(releases|tasks)\t[^\t]*)\t(labels|needs|protect|engine|enabled|host|namespace\tcreate)(\t|$)`,
    String.raw`services\t(inventory|hosts\t[^\t]*\tgroups|(defaults|specs\t\d+)\t(name|group|labels|needs|protect))(\t|$)`,
    String.raw`helmfile\t`,
  ]
    .map((part) => `^(?:${part})`)
    .join("|"),
);

export function refuseShapingInputs(written: unknown, locate: ReturnType<typeof locator>): void {
  const misplaced = findInputs(written).filter(({ path }) => SHAPING.test(path.join("\t")));
  throwIfAny(
    misplaced.map(({ name, path }) => ({
      at: locate(path),
      message: `${formatPath(path)} cannot hold inputs.${name}, as it shapes the graph`,
      hint: "write it in the stack, or read it from `config`",
    })),
  );
}

function isOwnField({ kind, id }: Unit, [block, name]: Path): boolean {
  if (kind === "task") return block === "tasks" && name === id;
  if (kind !== "release") return false;
  return (
    block === "defaults" || block === "repositories" || (block === "releases" && normalizeIdentity(String(name)) === id)
  );
}

/** Jinja that fails, and that no `default` or `is defined` gets past. What builds with this in an input's place does not read it. */
const POISON = "{{ 61873 // 0 }}";

async function readsPoison(open: OpenStack | undefined, unit: Unit): Promise<boolean> {
  const built = await open?.build(keyOf(unit)).catch((error: unknown) => {
    if (!(error instanceof SpecwaveError)) throw error;
  });
  // A playbook or a role reads its variables only as it runs.
  const runsPlaybook =
    built?.kind === "service" ? built.roles !== undefined : built?.kind === "task" && "playbook" in built;
  return !built || runsPlaybook || JSON.stringify(built).includes(POISON);
}

/** It errs on the safe side: a unit may wait for an input that it turns out not to read. */
export async function findReaders(
  written: unknown,
  units: readonly Unit[],
  openFilled: (stack: unknown) => Promise<OpenStack>,
): Promise<Map<UnitKey, Set<string>>> {
  const places = findInputs(written);
  const own = (unit: Unit): string[] => places.filter(({ path }) => isOwnField(unit, path)).map(({ name }) => name);
  const readers = new Map(units.map((unit) => [keyOf(unit), new Set(own(unit))]));
  const unknown = withInputs(written, new Map());
  for (const name of new Set(places.filter(({ path }) => path[0] === "services").map((place) => place.name))) {
    const { stack, leftOut } = fill(unknown, [(each) => (each === name ? POISON : "61873")], true);
    const open = await openFilled(stack).catch(() => undefined);
    const unseen = leftOut.filter((each) => each.name === name && each.path[0] === "services");
    for (const unit of units.filter(({ kind }) => kind !== "release")) {
      if ((await readsPoison(open, unit)) || (await isLeftOutOf(open, unit, unseen)))
        readers.get(keyOf(unit))?.add(name);
    }
  }
  return readers;
}

/** Whether a field that took no poison concerns this unit. One of a host concerns only the units on that host. */
async function isLeftOutOf(
  open: OpenStack | undefined,
  unit: Unit,
  fields: readonly { path: Path }[],
): Promise<boolean> {
  if (fields.length === 0) return false;
  const built = await open?.build(keyOf(unit));
  const hosts = built?.kind === "service" ? built.hosts : built?.kind === "task" && built.host ? [built.host] : [];
  return fields.some(({ path }) => hosts.some(({ name }) => path[1] !== "hosts" || path[2] === name));
}

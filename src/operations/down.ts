import { SpecwaveError, throwIfAny } from "../core/errors.ts";
import { announceSelection, requireNeeds, type SelectionRequest, selectUnits } from "../graph/select.ts";
import { removalOf, type UnitChange } from "../lifecycle/changes.ts";
import { parseUrn } from "../model/resource.ts";
import { describeKey, keyOf, type Unit, type UnitKey } from "../model/unit.ts";
import { recoverState } from "../pulumi/engine/alter.ts";
import { execute, type RunResult } from "../pulumi/engine/execute.ts";
import { dependentsOf, dropEdgesTo, type StackState, type StoredUnit } from "../pulumi/engine/state.ts";
import type { Session } from "./run.ts";
import { allUnits } from "./selection.ts";

export interface DownRequest extends Pick<SelectionRequest, "names" | "selector" | "includeNeeds"> {
  /** A saved plan's units, whose labels and needs take the place of those that were deployed. */
  readonly planned?: readonly Unit[];
  /** Shows what will go and gets consent, or throws. */
  review(changes: readonly UnitChange[]): Promise<void>;
}

function deployedGraph({ units }: StackState, planned: readonly Unit[] = []): Unit[] {
  return [...units].map(([key, { deployed }]) => {
    const unit = planned.find((each) => keyOf(each) === key) ?? deployed.facts;
    return { ...unit, needs: unit.needs.filter((need) => units.has(need.unit)) };
  });
}

function refuseProtected(going: ReadonlyMap<UnitKey, StoredUnit>): void {
  const guarded = [...going].filter(([, { resource }]) => resource.protect);
  const hint = "set `protect: false` and run `up` first, or select the other units";
  throwIfAny(guarded.map(([unit]) => ({ message: `nothing was removed: ${describeKey(unit)} is protected`, hint })));
}

/** A unit's resources, with its component if it stands alone. */
export function urnsOf({ resource, beneath }: StoredUnit): string[] {
  const { urn, parent = "" } = resource;
  const isAlone = /^specwave:index:(Release|Service|Task)$/.test(parseUrn(parent).type);
  return [urn, ...beneath.map((each) => each.urn), ...(isAlone ? [parent] : [])];
}

/** Frees what goes from the optional and label-matched needs of the units that stay. */
async function cutLooseEdges(
  session: Session,
  state: StackState,
  going: ReadonlyMap<UnitKey, StoredUnit>,
): Promise<void> {
  const removed = new Set([...going.values()].flatMap(urnsOf));
  const staying = [...state.units].flatMap(([unit, stored]) =>
    going.has(unit) ? [] : [stored.resource, ...stored.beneath],
  );
  const tied = staying.filter(({ dependencies = [] }) => dependencies.some((urn) => removed.has(urn)));
  if (tied.length > 0) await dropEdgesTo(session.workspace, removed, new Set(tied.map(({ urn }) => urn)));
}

/** Removes units, each after those that need it. It goes by the state, so it works when the stack no longer builds. */
export async function down(session: Session, found: StackState, request: DownRequest): Promise<RunResult> {
  const { stack } = session.workspace;
  const state = await recoverState(session, found);
  if (state.units.size === 0) return { stack, results: [], unchanged: [], interrupted: false };
  const selection = selectUnits(deployedGraph(state, request.planned), { ...request, direction: "down" });
  if (selection.partial) announceSelection(selection);
  requireNeeds(selection);
  const chosen = new Set(selection.units.map(keyOf));
  const going = new Map([...state.units].filter(([unit]) => chosen.has(unit)).reverse());
  refuseProtected(going);
  const changes = [...going].map(([unit, stored]) => removalOf(unit, stored));
  await request.review(changes);

  await cutLooseEdges(session, state, going);
  const approve = ({ unit }: { unit: UnitKey }): void => {
    if (!going.has(unit)) throw new SpecwaveError("another run deployed it meanwhile, so it stays");
  };
  return execute(
    session,
    {
      args: ["destroy"],
      targets: selection.partial ? [...going.values()].flatMap(urnsOf) : allUnits(session.workspace, state),
      state,
      supervisor: { approve },
    },
    {
      changes,
      unchanged: [...state.units.keys()].filter((unit) => !going.has(unit)),
      pending: new Map(),
      isLast: ({ metadata }) => parseUrn(metadata.urn).unit !== undefined,
      waitsFor: (unit) => dependentsOf(unit, state),
    },
  );
}

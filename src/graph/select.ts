import { type Problem, SpecwaveError, throwIfAny } from "../core/errors.ts";
import { log } from "../core/log.ts";
import { didYouMean } from "../core/suggest.ts";
import { describeKey, keyOf, type Need, type Unit, type UnitKey } from "../model/unit.ts";
import { normalizeIdentity, parseIdentity } from "./identity.ts";
import { matches, parseSelector } from "./selector.ts";

export interface SelectionRequest {
  /** Ids, each with `release:`, `service:` or `task:` before it where needed. With a selector too, both must hold. */
  readonly names?: readonly string[];
  readonly selector?: string;
  readonly includeNeeds?: boolean;
  /** `up` follows needs; `down` follows them backwards. */
  readonly direction?: "up" | "down";
  /** Set by callers that also look elsewhere, such as in the state, for units that match. */
  readonly allowEmpty?: boolean;
}

/** An edge with one end in the selection. */
export interface CutEdge {
  readonly from: UnitKey;
  readonly need: Need;
}

export interface GraphSelection<U extends Unit = Unit> {
  /** In the order given. */
  readonly units: readonly U[];
  /** Whether names or a selector were given. */
  readonly partial: boolean;
  /** What `includeNeeds` added. */
  readonly pulledIn: readonly UnitKey[];
  /** Going up: needs that were left out. Going down: surviving units' needs of what is removed. */
  readonly cut: readonly CutEdge[];
  readonly direction: "up" | "down";
}

/** The unit that a user means by `name`. A release's bare name will do where no other unit has it. */
export function findUnit<U extends Pick<Unit, "kind" | "id"> & { readonly realId?: string }>(
  units: readonly U[],
  name: string,
  absent = "this stack has no unit",
): U {
  const [, kind, id = ""] = /^(?:(release|service|task):)?(.*)$/s.exec(name) ?? [];
  const candidates = units.filter((unit) => kind === undefined || unit.kind === kind);
  const exact = candidates.filter((unit) => unit.id === (unit.kind === "release" ? normalizeIdentity(id) : id));
  const isMeant = (unit: U): boolean =>
    unit.realId === id || [unit.id, unit.realId ?? unit.id].some((each) => parseIdentity(each).name === id);
  const found = exact.length > 0 ? exact : candidates.filter(isMeant);
  if (found.length === 1 && found[0]) return found[0];
  if (found.length > 1) {
    throw new SpecwaveError({
      message: `"${name}" names several units`,
      hint: `write ${found.map(keyOf).join(" or ")}`,
    });
  }
  const ids = candidates.map((unit) => unit.id);
  throw new SpecwaveError({ message: `${absent} "${name}"`, hint: didYouMean(id, ids) });
}

function nothingMatches(units: readonly Unit[], selector: string): SpecwaveError {
  const keys = parseSelector(selector).map(({ key }) => key);
  const labels = new Set(units.flatMap((unit) => Object.entries(unit.labels).map(([key, value]) => `${key}=${value}`)));
  const related = [...labels].filter((label) => keys.some((key) => label.startsWith(`${key}=`)));
  const hint = didYouMean(selector, (related.length > 0 ? related : [...labels]).sort());
  return new SpecwaveError({ message: `no unit matches "${selector}"`, hint });
}

export function selectUnits<U extends Unit>(units: readonly U[], request: SelectionRequest): GraphSelection<U> {
  const { names = [], selector, includeNeeds = false, direction = "up" } = request;
  const requirements = selector === undefined ? [] : parseSelector(selector);
  const named = names.length > 0 ? names.map((name) => findUnit(units, name)) : units;
  const asked = new Set(named.filter((unit) => matches(requirements, unit.labels)).map(keyOf));
  if (asked.size === 0 && selector !== undefined && !request.allowEmpty) throw nothingMatches(named, selector);

  const edges = units.flatMap((unit) => unit.needs.map((need): CutEdge => ({ from: keyOf(unit), need })));
  const near = (edge: CutEdge): UnitKey => (direction === "up" ? edge.from : edge.need.unit);
  const far = (edge: CutEdge): UnitKey => (direction === "up" ? edge.need.unit : edge.from);
  const chosen = new Set(asked);
  if (includeNeeds) {
    // A Set's iterator also visits what is added on the way.
    for (const key of chosen) for (const edge of edges) if (near(edge) === key) chosen.add(far(edge));
  }
  return {
    units: units.filter((unit) => chosen.has(keyOf(unit))),
    partial: names.length > 0 || selector !== undefined,
    pulledIn: [...chosen].filter((key) => !asked.has(key)),
    cut: edges.filter((edge) => chosen.has(near(edge)) && !chosen.has(far(edge))),
    direction,
  };
}

function cutProblem({ from, need }: CutEdge, direction: GraphSelection["direction"]): Problem {
  const [unit, needed] = [describeKey(from), describeKey(need.unit)];
  return direction === "up"
    ? {
        message: `${unit} needs ${needed}, which the selection leaves out`,
        hint: "select it too, or add --include-needs",
      }
    : {
        message: `cannot remove ${needed}: ${unit} stays, and needs it`,
        hint: `add --include-needs to remove ${unit} too`,
      };
}

/** Logs the final selection, and warns of what was pulled in and of each edge that is dropped. */
export function announceSelection({ units, pulledIn, cut }: GraphSelection): void {
  log.info(`selected: ${units.map(({ id }) => id).join(", ") || "nothing"}`);
  for (const key of pulledIn) log.warn(`${describeKey(key)} is pulled in by --include-needs`);
  for (const { from, need } of cut) {
    if (need.type === "required") continue;
    const how = need.selector ? `by the labels ${need.selector}` : "optional";
    log.warn(`dropping the edge from ${describeKey(from)} to ${describeKey(need.unit)} (${how}): only one is selected`);
  }
}

/** Refuses a selection that cuts a required need. */
export function requireNeeds({ cut, direction }: GraphSelection): void {
  throwIfAny(cut.filter(({ need }) => need.type === "required").map((edge) => cutProblem(edge, direction)));
}

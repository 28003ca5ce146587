import { formatOrigin, type Origin, type Problem, SpecwaveError } from "../core/errors.ts";
import type { Path } from "../core/secret.ts";
import { didYouMean } from "../core/suggest.ts";
import { describeKey, keyOf, type Labels, type Need, type Unit, type UnitKey, type UnitKind } from "../model/unit.ts";
import { orderByNeeds } from "./cycles.ts";
import { normalizeIdentity } from "./identity.ts";
import type { NeedsConfig } from "./schema.ts";
import { formatSelector, matches, type Selector } from "./selector.ts";

/** A unit as its author wrote it. */
export interface DeclaredUnit {
  readonly kind: UnitKind;
  readonly id: string;
  readonly labels: Labels;
  readonly needs: NeedsConfig;
  /** Where one of its fields was written, such as `["needs", "releases", "db"]`. */
  locate(path: Path): Origin;
}

export interface Graph {
  /** Each after the units that it needs. */
  readonly units: readonly Unit[];
  /** Unknown needs and cycles, under each unit that they concern. The units of one cycle share one problem. */
  readonly problems: ReadonlyMap<UnitKey, readonly Problem[]>;
  /** Required needs of services that have no hosts in this stack. They stop a deployment, but not a render. */
  readonly unmet: readonly Problem[];
}

type Edge = Need & { readonly path: Path };

const KINDS: readonly UnitKind[] = ["release", "service", "task"];

function namedEdges({ needs }: DeclaredUnit): Edge[] {
  return KINDS.flatMap((kind) =>
    Object.entries(needs[`${kind}s`] ?? {}).map(([name, options]) => ({
      unit: keyOf({ kind, id: kind === "release" ? normalizeIdentity(name) : name }),
      type: options?.optional ? "optional" : "required",
      path: ["needs", `${kind}s`, name],
    })),
  );
}

function labelEdges(unit: DeclaredUnit, all: readonly DeclaredUnit[]): Edge[] {
  const { matchLabels, matchLabelsExpressions = [] } = unit.needs;
  const selector: Selector = [
    ...Object.entries(matchLabels ?? {}).map(([key, value]) => ({ key, operator: "In" as const, values: [value] })),
    ...matchLabelsExpressions.map(({ values = [], ...rest }) => ({ ...rest, values })),
  ];
  if (selector.length === 0) return [];
  const path = ["needs", matchLabels ? "matchLabels" : "matchLabelsExpressions"];
  return all
    .filter((other) => other !== unit && matches(selector, other.labels))
    .map((other) => ({ unit: keyOf(other), type: "labels", selector: formatSelector(selector), path }));
}

/** One edge for each need. Where there are several, a named one beats a matched one, and a required one both. */
function edgesOf(unit: DeclaredUnit, all: readonly DeclaredUnit[]): Edge[] {
  const edges = new Map<UnitKey, Edge>();
  for (const edge of [...namedEdges(unit), ...labelEdges(unit, all)]) {
    if (!edges.has(edge.unit) || edge.type === "required") edges.set(edge.unit, edge);
  }
  return [...edges.values()];
}

function unknownNeed(unit: DeclaredUnit, edge: Edge, all: readonly DeclaredUnit[]): Problem {
  const id = edge.unit.slice(edge.unit.indexOf(":") + 1);
  const sameKind = all.filter(({ kind }) => edge.unit.startsWith(`${kind}:`)).map((other) => other.id);
  const otherKind = all.find((other) => other.id === id && other !== unit)?.kind;
  return {
    at: unit.locate(edge.path),
    message: `${describeKey(keyOf(unit))} needs ${describeKey(edge.unit)}, which this stack does not define`,
    hint: otherKind
      ? `"${id}" is a ${otherKind}: name it under needs.${otherKind}s`
      : (didYouMean(id, sameKind) ?? "define it, or drop the need"),
  };
}

function unmetNeed(unit: DeclaredUnit, edge: Edge): Problem {
  if (edge.unit.startsWith("release:")) {
    const message = `${describeKey(keyOf(unit))} needs ${describeKey(edge.unit)}, which is not enabled`;
    return { at: unit.locate(edge.path), message, hint: "enable it, or mark the need { optional: true }" };
  }
  return {
    at: unit.locate(edge.path),
    message: `${describeKey(keyOf(unit))} needs ${describeKey(edge.unit)}, whose group matches no host in this stack`,
    hint: "give that service a host, or mark the need { optional: true }",
  };
}

type Node = { readonly unit: DeclaredUnit; readonly edges: readonly Edge[] };

function cycleProblem(cycle: readonly UnitKey[], nodes: ReadonlyMap<UnitKey, Node>): Problem {
  const steps = cycle.slice(0, -1).flatMap((key, index) => {
    const node = nodes.get(key);
    const edge = node?.edges.find(({ unit }) => unit === cycle[index + 1]);
    if (!node || !edge) return [];
    const at = node.unit.locate(edge.path);
    const how = edge.selector ? ` by the labels ${edge.selector}` : "";
    return { at, note: `${formatOrigin(at)}: ${describeKey(key)} needs ${describeKey(edge.unit)}${how}` };
  });
  return {
    at: steps[0]?.at,
    message: `needs form a cycle: ${cycle.map((key) => key.slice(key.indexOf(":") + 1)).join(" -> ")}`,
    notes: steps.map(({ note }) => note),
    hint: "drop one of these needs",
  };
}

/** Units of a chain deploy one by one, and Pulumi's work for each grows with all that lies before it. */
const LONGEST_CHAIN = 500;

function refuseLongChain(order: readonly UnitKey[], nodes: ReadonlyMap<UnitKey, Node>): void {
  const lengths = new Map<UnitKey, number>();
  for (const key of order) {
    const node = nodes.get(key);
    const length = 1 + (node?.edges ?? []).reduce((most, { unit }) => Math.max(most, lengths.get(unit) ?? 0), 0);
    lengths.set(key, length);
    if (length <= LONGEST_CHAIN) continue;
    throw new SpecwaveError({
      at: node?.unit.locate(["needs"]),
      message: `${describeKey(key)} ends too long a chain of needs: the limit is ${LONGEST_CHAIN} units`,
      hint: "drop the needs that only set an order, or split the stack",
    });
  }
}

/** Turns `needs` into edges. `absent` holds the units that are defined but not in this stack. */
export function linkUnits(declared: readonly DeclaredUnit[], absent: ReadonlySet<UnitKey> = new Set()): Graph {
  const known = new Set(declared.map(keyOf));
  const problems = new Map<UnitKey, Problem[]>();
  const report = (key: UnitKey, problem: Problem): void =>
    void problems.set(key, [...(problems.get(key) ?? []), problem]);
  const unmet: Problem[] = [];
  const nodes = new Map<UnitKey, Node>();
  for (const unit of declared) {
    const edges = edgesOf(unit, declared);
    for (const edge of edges.filter((each) => !known.has(each.unit))) {
      if (!absent.has(edge.unit)) report(keyOf(unit), unknownNeed(unit, edge, declared));
      else if (edge.type === "required") unmet.push(unmetNeed(unit, edge));
    }
    nodes.set(keyOf(unit), { unit, edges: edges.filter((edge) => known.has(edge.unit)) });
  }

  const { order, cycles } = orderByNeeds(
    new Map([...nodes].map(([key, { edges }]) => [key, edges.map(({ unit }) => unit)])),
  );
  refuseLongChain(order, nodes);
  for (const cycle of cycles) {
    const problem = cycleProblem(cycle, nodes);
    for (const key of cycle.slice(1)) report(key, problem);
  }
  const units = order
    .flatMap((key) => nodes.get(key) ?? [])
    .map(({ unit: { kind, id, labels }, edges }) => ({
      kind,
      id,
      labels,
      needs: edges.map(({ path, ...need }) => need),
    }));
  return { units, problems, unmet };
}

import { keyOf, type Need, type Unit, type UnitKey } from "../model/unit.ts";
import type { GraphSelection } from "./select.ts";

export const GRAPH_FORMATS = ["tree", "mermaid", "dot"] as const;
export type GraphFormat = (typeof GRAPH_FORMATS)[number];

export type Mark = "selected" | "pulled in";

/** Nothing is marked when all is selected. */
export function marksOf({ units, partial, pulledIn }: GraphSelection): ReadonlyMap<UnitKey, Mark> {
  const keys = partial ? units.map(keyOf) : [];
  return new Map(keys.map((key) => [key, pulledIn.includes(key) ? "pulled in" : "selected"]));
}

function reasonOf({ type, selector }: Need): string {
  if (type === "labels") return `labels ${selector}`;
  return type === "optional" ? "by name, optional" : "by name";
}

type Marks = ReadonlyMap<UnitKey, Mark>;

/** Each unit that nothing needs, with its needs beneath it. A unit's needs are spelt out once. */
function drawTree(units: readonly Unit[], marks: Marks): string[] {
  const byKey = new Map(units.map((unit) => [keyOf(unit), unit]));
  const needed = new Set(units.flatMap(({ needs }) => needs.map(({ unit }) => unit)));
  const drawn = new Set<Unit>();
  const lines: string[] = [];
  function draw(unit: Unit, head: string, indent: string, reason?: string): void {
    const mark = marks.get(keyOf(unit));
    const again = drawn.has(unit) && unit.needs.length > 0;
    const remarks = [reason && `(${reason})`, mark && `[${mark}]`, again && "…"].filter(Boolean);
    lines.push([`${head}${unit.kind} ${unit.id}`, ...remarks].join(" "));
    if (drawn.has(unit)) return;
    drawn.add(unit);
    for (const [index, need] of unit.needs.entries()) {
      const child = byKey.get(need.unit);
      const last = index === unit.needs.length - 1;
      if (child) draw(child, indent + (last ? "└─ " : "├─ "), indent + (last ? "   " : "│  "), reasonOf(need));
    }
  }
  for (const unit of units) if (!needed.has(keyOf(unit))) draw(unit, "", "");
  return lines;
}

/** Nodes are numbered, so that no name can become syntax. */
function numbered(units: readonly Unit[]): (key: UnitKey) => string {
  const numbers = new Map(units.map((unit, index) => [keyOf(unit), index]));
  return (key) => `u${numbers.get(key)}`;
}

function drawMermaid(units: readonly Unit[], marks: Marks): string[] {
  const node = numbered(units);
  const quote = (text: string): string =>
    `"${text.replace(/[^\p{L}\p{N} @=,.!()/-]/gu, (char) => `#${char.codePointAt(0)};`)}"`;
  const marked = [...marks].map(([key, mark]) => `  class ${node(key)} ${mark === "selected" ? "selected" : "pulled"}`);
  const styles = ["  classDef selected stroke-width:4px", "  classDef pulled stroke-width:4px,stroke-dasharray:4"];
  return [
    "flowchart LR",
    ...units.map((unit) => `  ${node(keyOf(unit))}[${quote(`${unit.kind} ${unit.id}`)}]`),
    ...units.flatMap((unit) =>
      unit.needs.map((need) => {
        const arrow = need.type === "required" ? "-->" : "-.->";
        return `  ${node(keyOf(unit))} ${arrow}|${quote(reasonOf(need))}| ${node(need.unit)}`;
      }),
    ),
    ...(marked.length > 0 ? [...styles, ...marked] : []),
  ];
}

const DOT_SHAPES = { release: "box", service: "ellipse", task: "cds" };
const DOT_MARKS = { selected: ", style=bold", "pulled in": ', style="bold,dashed"' };

function drawDot(units: readonly Unit[], marks: Marks): string[] {
  const node = numbered(units);
  const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`;
  return [
    "digraph needs {",
    "  rankdir=LR;",
    ...units.map((unit) => {
      const mark = marks.get(keyOf(unit));
      const label = quote(`${unit.kind} ${unit.id}`);
      return `  ${node(keyOf(unit))} [label=${label}, shape=${DOT_SHAPES[unit.kind]}${mark ? DOT_MARKS[mark] : ""}];`;
    }),
    ...units.flatMap((unit) =>
      unit.needs.map((need) => {
        const style = need.type === "required" ? "" : ", style=dashed";
        return `  ${node(keyOf(unit))} -> ${node(need.unit)} [label=${quote(reasonOf(need))}${style}];`;
      }),
    ),
    "}",
  ];
}

const PAINTERS = { tree: drawTree, mermaid: drawMermaid, dot: drawDot };

/** An arrow, or a branch, goes from a unit to what it needs. */
export function drawGraph(units: readonly Unit[], marks: Marks, format: GraphFormat): string {
  return PAINTERS[format](units, marks).join("\n");
}

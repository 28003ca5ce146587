import { argumentsOf, type Body, type Expression, type Statement, type Target } from "../syntax/tree.ts";
import { factsOf } from "./facts.ts";

/** A slot, counted in frames outwards. */
export interface Reference {
  readonly depth: number;
  readonly index: number;
}

interface Slot {
  readonly name: string;
  /** What it holds until it is assigned: a variable of the render, nothing, or an outer frame's slot. */
  readonly initial: "context" | "unset" | Reference;
}

/**
 * Which names a frame owns, by Jinja2's rules. A name belongs to the outermost frame that mentions it, and assigning
 * to it makes a copy that ends with the frame. A frame's body must be scanned before those of the frames inside it.
 */
export class Layout {
  private readonly slots: Slot[] = [];
  private readonly indexes = new Map<string, number>();
  /** The slots that the frame assigns to, parameters included. */
  assigned: Map<string, number> | undefined = undefined;

  constructor(private readonly parent?: Layout) {}

  slot(index: number): Slot {
    return this.slots[index] as Slot;
  }

  find(name: string): Reference | undefined {
    const index = this.indexes.get(name);
    if (index !== undefined) return { depth: 0, index };
    const outer = this.parent?.find(name);
    return outer && { depth: outer.depth + 1, index: outer.index };
  }

  /** Whether the name is never assigned in this frame or around it. */
  isVariable(name: string): boolean {
    return !this.assigned?.has(name) && (this.parent?.isVariable(name) ?? true);
  }

  /** The slot to read a name from. */
  load(name: string): Reference {
    return this.find(name) ?? { depth: 0, index: this.add(name, "context") };
  }

  /** The slot to assign a name to. If that may not happen, the name falls back to the render's variable. */
  store(name: string, conditional = false): number {
    const index = this.indexes.get(name) ?? this.add(name, this.find(name) ?? (conditional ? "context" : "unset"));
    this.assigned ??= new Map();
    this.assigned.set(name, index);
    return index;
  }

  private add(name: string, initial: Slot["initial"]): number {
    this.indexes.set(name, this.slots.length);
    return this.slots.push({ name, initial }) - 1;
  }

  scan(body: Body, conditional = false): this {
    body.forEach((node) => {
      if (node.type === "print") this.scanExpression(node.value);
      else if (node.type !== "text") this.scanStatement(node, conditional);
    });
    return this;
  }

  scanExpression(expression: Expression): void {
    factsOf(expression).names.forEach(this.load, this);
  }

  scanTarget(target: Target, conditional = false): void {
    if (target.type === "name") this.store(target.name, conditional);
    else if (target.type === "field") this.load(target.name);
    else for (const item of target.items) this.scanTarget(item, conditional);
  }

  private scanStatement(node: Statement, conditional: boolean): void {
    if (node.type === "if") {
      for (const { test, body } of node.branches) {
        this.scanExpression(test);
        this.scan(body, true);
      }
      this.scan(node.otherwise, true);
    }
    for (const expression of evaluatedInPlace(node)) this.scanExpression(expression);
    if (node.type === "set" || node.type === "capture") this.scanTarget(node.target, conditional);
    for (const name of namesDefinedBy(node)) this.store(name, conditional);
  }
}

/** The expressions of a statement that run in the frame that it stands in. */
function evaluatedInPlace(node: Statement): readonly Expression[] {
  if ("value" in node) return [node.value];
  if ("template" in node) return [node.template];
  if (node.type === "for") return [node.items];
  if (node.type === "callBlock") return [node.call];
  if (node.type === "with") return node.bindings.map(([, value]) => value);
  return node.type === "filterBlock" ? node.filters.flatMap(({ args }) => argumentsOf(args)) : [];
}

function namesDefinedBy(node: Statement): readonly string[] {
  if (node.type === "macro") return [node.macro.name];
  if (node.type === "import") return [node.as];
  return node.type === "from" ? node.names.map(({ as }) => as) : [];
}

const namesIn = (target: Target): string[] =>
  target.type === "tuple" ? target.items.flatMap(namesIn) : target.type === "name" ? [target.name] : [];

/** The names that a body assigns in its own frame. */
export function assignedIn(body: Body): string[] {
  return body.flatMap((node) => {
    if (node.type === "if") return [...node.branches.map((branch) => branch.body), node.otherwise].flatMap(assignedIn);
    return node.type === "set" || node.type === "capture" ? namesIn(node.target) : namesDefinedBy(node);
  });
}

import type { Layout } from "../compile/layout.ts";
import { type Cell, peek, Sealed } from "../values/cell.ts";
import type { Value } from "../values/value.ts";
import type { Environment } from "./environment.ts";
import { detach, isLiteral } from "./literals.ts";
import type { Output } from "./output.ts";
import { holdsSecret } from "./secrecy.ts";
import type { Source } from "./source.ts";

export type Evaluate = (frame: Frame) => Value;
export type Execute = (frame: Frame, output: Output) => void;

/** One definition of a `{% block %}`. */
export interface Block {
  readonly layout: Layout;
  readonly execute: Execute;
  readonly required: boolean;
}

/** What a template shares with its blocks and with the templates that it extends. */
export class TemplateContext {
  /** What its top level has assigned. */
  assigned: Map<string, Cell> | undefined = undefined;
  /** Those of them that it imported, and so does not export. */
  imported: Set<string> | undefined = undefined;
  /** Each block's definitions, the most derived first. */
  blocks: Map<string, { readonly block: Block; readonly source: Source }[]> | undefined = undefined;
  /** The template named by the `extends` that has just run. */
  parent: Source | undefined = undefined;
  /**
   * Whether every name that a frame does not assign is a variable of the render, or a global. That ends with the first
   * block, and once a template has handed over to its parent: those see what the top level assigned.
   */
  seesOnlyVariables: boolean;

  constructor(
    readonly environment: Environment,
    /** Whether it sees the render's variables, which an import does not by default. */
    private readonly seesVariables: boolean,
    private readonly inherited?: Map<string, Cell>,
  ) {
    this.seesOnlyVariables = seesVariables && !inherited;
  }

  assign(name: string, cell: Cell): void {
    this.assigned ??= new Map();
    this.assigned.set(name, cell);
  }

  resolve(name: string, fresh: boolean): Cell | undefined {
    if (this.assigned?.has(name)) return this.assigned.get(name);
    const inherited = this.inherited?.get(name);
    if (inherited !== undefined) return this.adopt(name, inherited, fresh);
    const variable = this.seesVariables ? this.environment.resolve(name, fresh) : undefined;
    return variable === undefined ? this.environment.global(name) : variable;
  }

  /** Ansible treats what an included template inherits as variables, so changing it there changes a copy. */
  private adopt(name: string, cell: Cell, fresh: boolean): Cell {
    if (!fresh && !isLiteral(cell)) return cell;
    const value = peek(cell);
    const copy = fresh ? this.environment.copy(value) : detach(value);
    const kept = holdsSecret(value) ? Sealed.of(copy) : copy;
    if (!fresh) this.inherited?.set(name, kept);
    return kept;
  }

  /** A context that sees all that `frame` does. */
  derive(frame: Frame): TemplateContext {
    const visible = new Map([...(this.inherited ?? []), ...(this.assigned ?? []), ...frame.locals()]);
    return new TemplateContext(this.environment, this.seesVariables, visible);
  }
}

/** The variables of one run of a template's top level, a loop's body, a macro or a block. */
export class Frame {
  readonly slots: (Cell | undefined)[] = [];

  constructor(
    readonly layout: Layout,
    readonly context: TemplateContext,
    readonly source: Source,
    readonly parent?: Frame,
  ) {}

  enter(layout: Layout): Frame {
    return new Frame(layout, this.context, this.source, this);
  }

  /** A slot of this frame, or of the one `depth` frames out. It is filled when first read. */
  read(depth: number, index: number): Cell | undefined {
    if (depth > 0) return this.parent?.read(depth - 1, index);
    const held = this.slots[index];
    if (held !== undefined) return held;
    const { name, initial } = this.layout.slot(index);
    if (initial === "unset") return undefined;
    if (initial !== "context") return this.read(initial.depth, initial.index);
    // 2.16 renders a variable anew for each frame that names it, which shows only if the template changes it.
    const fresh = this.context.environment.release === "2.16" && this.source.template.mutates;
    const cell = this.context.resolve(name, fresh);
    this.slots[index] = cell;
    return cell;
  }

  /** What this frame and those around it have assigned, the outermost first. */
  locals(): [string, Cell][] {
    const own = [...(this.layout.assigned ?? [])].flatMap(([name, index]): [string, Cell][] => {
      const cell = this.slots[index];
      return cell === undefined ? [] : [[name, cell]];
    });
    return [...(this.parent?.locals() ?? []), ...own];
  }
}

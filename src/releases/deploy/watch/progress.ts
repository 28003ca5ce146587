// Tells the user what a step is waiting for, and knows when that last moved.
import type { Step } from "../steps.ts";

/** An object, or beneath it one of its pods, and its state. */
export type Row = readonly [name: string, state: string];

/** A wait that is over sooner is not worth a line, and nor is a state that lasts less. */
const QUIET_MS = 1000;

export class Progress {
  private reportedAt = Date.now();
  private readonly rows = new Map<unknown, readonly Row[]>();
  private readonly milestones = new Set<string>();
  private reported = "";
  private isClosed = false;
  movedAt = Date.now();

  constructor(private readonly step: Step) {}

  /** Whether the milestone is new. Going back and forth, as a crashing pod does, is no progress. */
  reach(milestone: string): boolean {
    if (this.milestones.has(milestone)) return false;
    this.milestones.add(milestone);
    this.movedAt = Date.now();
    return true;
  }

  set(subject: unknown, rows: readonly Row[]): void {
    if (rows.length > 0) this.rows.set(subject, rows);
    else this.rows.delete(subject);
  }

  async report(): Promise<void> {
    if (Date.now() - this.reportedAt < QUIET_MS) return;
    const rows = [...this.rows.values()].flat().map((row) => row.map((cell) => cell.replace(/[\t\n]/g, " ")));
    const table = rows.map((row) => row.join("\t")).join("\n");
    if (table === this.reported) return;
    [this.reported, this.reportedAt] = [table, Date.now()];
    const scrub = await this.step.scrubber();
    const detail = scrub(rows.map((row) => row.join(": ").trim()).join("; "));
    if (!this.isClosed) this.step.context.event({ step: "wait", outcome: "started", detail, table: scrub(table) });
  }

  close(): void {
    this.isClosed = true;
  }
}

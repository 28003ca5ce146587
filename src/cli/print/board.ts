import { printable, table } from "../../core/terminal.ts";
import { isUnitStep, type RunEvent } from "../../model/run.ts";
import { describeKey, type UnitKey } from "../../model/unit.ts";

interface Activity {
  readonly since: number;
  /** The step under way on each host. A step that is no one host's is under "". */
  readonly steps: Map<string, string>;
  /** The objects that it waits for, each with its state. */
  awaited?: readonly (readonly string[])[];
}

export interface Size {
  readonly columns: number;
  readonly rows: number;
}

function formatElapsed(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${String(seconds % 60).padStart(2, "0")}s`;
}

/** `probe on web1, web2; files on web3`. */
function describeSteps({ steps }: Activity): string {
  const hostsByStep = new Map<string, string[]>();
  for (const [host, step] of steps) hostsByStep.set(step, [...(hostsByStep.get(step) ?? []), ...(host ? [host] : [])]);
  return [...hostsByStep]
    .map(([step, hosts]) => (hosts.length > 0 ? `${step} on ${hosts.join(", ")}` : step))
    .join("; ");
}

function cut(line: string, columns: number): string {
  const characters = [...printable(line.replace(/\s/g, " ")).trimEnd()];
  return characters.length <= columns ? characters.join("") : `${characters.slice(0, columns - 1).join("")}…`;
}

/** What a run is doing now, as its events tell it. */
export class Board {
  private readonly running = new Map<UnitKey, Activity>();
  private readonly ended = new Map<UnitKey, RunEvent["outcome"]>();

  /** A handler's first step may come before the engine tells of its unit's start. */
  take(event: RunEvent, now: number): void {
    const { unit, step, host = "", outcome, detail } = event;
    if (step === "log") return;
    if (isUnitStep(event) && outcome !== "started") {
      this.running.delete(unit);
      this.ended.set(unit, outcome);
    } else if (outcome !== "started") {
      this.running.get(unit)?.steps.delete(host);
      delete this.running.get(unit)?.awaited;
    } else if (!this.ended.has(unit)) {
      const activity: Activity = this.running.get(unit) ?? { since: now, steps: new Map() };
      this.running.set(unit, activity);
      activity.awaited = event.table ? event.table.split("\n").map((row) => row.split("\t")) : undefined;
      if (!isUnitStep(event)) activity.steps.set(host, detail && !event.table ? `${step}: ${detail}` : step);
    }
  }

  private summary(): string {
    const outcomes = [...this.ended.values()];
    const count = (outcome: string): number => outcomes.filter((each) => each === outcome).length;
    const counts = { running: this.running.size, done: count("ok"), failed: count("failed") };
    return Object.entries(counts)
      .flatMap(([word, number]) => (number > 0 ? `${number} ${word}` : []))
      .join(", ");
  }

  /** A line for each running unit that fits, the longest-running first, with what it waits for, and a summary. None while nothing runs. */
  lines({ columns, rows }: Size, now: number): string[] {
    if (this.running.size === 0) return [];
    const shown = [...this.running].slice(0, Math.max(0, rows - 1));
    const width = Math.max(0, ...shown.map(([unit]) => unit.length));
    // The rows that are left are shared among the units that wait for something.
    const share = Math.floor((rows - 1 - shown.length) / shown.filter(([, { awaited }]) => awaited).length);
    const lines = shown.flatMap(([unit, activity]) => {
      const elapsed = formatElapsed(now - activity.since).padStart(5);
      const { awaited = [] } = activity;
      const fitting = awaited.slice(0, share);
      const more = awaited.length > fitting.length ? `, ${fitting.length} of ${awaited.length} rows shown` : "";
      const head = `${elapsed}  ${describeKey(unit).padEnd(width)}  ${describeSteps(activity)}${more}`;
      return [head, ...table(fitting).map((row) => `         ${row}`)];
    });
    return [...lines, this.summary()].map((line) => cut(line, Math.max(1, columns)));
  }
}

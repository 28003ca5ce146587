// A playbook's progress, as ansible-playbook prints it.
import { formatOrigin, formatProblem } from "../../core/errors.ts";
import { diffLines } from "../../core/line-diff.ts";
import { log, logSettings } from "../../core/log.ts";
import { countOf } from "../../core/prose.ts";
import { printableLines } from "../../core/terminal.ts";
import type { RunEvent } from "../../model/run.ts";
import {
  COUNTERS,
  type Counts,
  type Heading,
  type Observer,
  type Report,
  stepEventOf,
} from "../../playbooks/run/options.ts";
import type { Lack } from "../../playbooks/support.ts";

interface Settings {
  readonly playbook: string;
  readonly verbosity: number;
  readonly showsSkipped: boolean;
  readonly showsOk: boolean;
  onEvent(event: RunEvent): void;
}

const COLOURS = { ok: 32, changed: 33, skipped: 36, failed: 31, unreachable: 91, rescued: 32, ignored: 35 } as const;
const WIDTH = 80;

function write(text: string, kind?: keyof typeof COLOURS): void {
  const line = printableLines(text);
  process.stdout.write(
    kind && process.stdout.isTTY && !process.env.NO_COLOR ? `\x1b[${COLOURS[kind]}m${line}\x1b[0m\n` : `${line}\n`,
  );
}

const banner = (title: string): void => write(`\n${title} ${"*".repeat(Math.max(3, WIDTH - 1 - title.length))}`);

export class PlayPrinter implements Observer {
  #heading: Heading | undefined;

  constructor(private readonly settings: Settings) {}

  play(name: string): void {
    banner(`PLAY [${name}]`);
  }

  note(message: string): void {
    write(message);
  }

  warn(message: string): void {
    log.warn(message);
  }

  included(task: Heading, what: string, hosts: readonly string[]): void {
    this.#announce(task);
    write(`included: ${what} for ${hosts.join(", ")}`, "skipped");
  }

  retrying(task: Heading, host: string, triesLeft: number): void {
    this.#announce(task);
    write(`FAILED - RETRYING: [${host}]: ${task.title} (${triesLeft} retries left).`);
  }

  report(report: Report): void {
    const { status, item, isSummary } = report;
    const { showsOk, showsSkipped } = this.settings;
    const isHidden = status === "skipped" ? !showsSkipped : (status === "ok" && !showsOk) || isSummary;
    if (!isHidden && !(report.task.isInclude && status === "ok")) this.#print(report);
    if (report.isIgnored) write("...ignoring", "skipped");
    if (item === undefined) this.#log(report);
  }

  recap(counts: ReadonlyMap<string, Counts>): void {
    banner("PLAY RECAP");
    for (const [host, own] of [...counts].sort(([a], [b]) => (a < b ? -1 : 1))) {
      const columns = COUNTERS.map((name) => `${name}=${String(own[name]).padEnd(4)}`).join(" ");
      write(
        `${host.padEnd(26)} : ${columns}`,
        own.failed + own.unreachable > 0 ? "failed" : own.changed > 0 ? "changed" : "ok",
      );
    }
    write("");
  }

  #announce(task: Heading): void {
    if (task === this.#heading) return;
    this.#heading = task;
    banner(`${task.isHandler ? "RUNNING HANDLER" : "TASK"} [${task.title}]`);
    if (this.settings.verbosity > 1) write(`task path: ${formatOrigin(task.at)}`);
  }

  #print(report: Report): void {
    const { status, item, host, delegate } = report;
    this.#announce(report.task);
    for (const diff of report.diffs) {
      write(`--- before: ${diff.subject}\n+++ after: ${diff.subject}`);
      for (const line of diffLines(diff, 3).flatMap((hunk) => ["@@", ...hunk]))
        write(line, line[0] === "+" ? "ok" : line[0] === "-" ? "failed" : undefined);
    }
    const where = `[${delegate === undefined || delegate === host ? host : `${host} -> ${delegate}`}]`;
    if (status === "failed" || status === "unreachable") {
      const head = item === undefined ? `fatal: ${where}: ${status.toUpperCase()}!` : `failed: ${where} (item=${item})`;
      write(`${head} => ${report.json()}`, status);
    } else {
      const printsResult = report.printsResult && status !== "skipped";
      const result = printsResult ? ` => ${report.json(4)}` : this.settings.verbosity > 0 ? ` => ${report.json()}` : "";
      write(
        `${status === "skipped" ? "skipping" : status}: ${where}${item === undefined ? "" : ` => (item=${item})`}${result}`,
        status,
      );
    }
  }

  /** On a terminal, the line above has said the same. */
  #log(report: Report): void {
    const event = { ...stepEventOf(report), unit: `task:${this.settings.playbook}` as const };
    const { unit, host, step, outcome, seconds, detail } = event;
    this.settings.onEvent(event);
    log[logSettings.format === "json" ? "info" : "debug"](`${host}: ${step} ${outcome}`, {
      unit,
      host,
      step,
      outcome,
      duration: seconds,
      detail,
    });
  }
}

export function describeLacks(lacks: readonly Lack[]): string {
  if (lacks.length === 0) return "specwave has all that this playbook names.";
  const section = (isSure: boolean, ending: string): string[] => {
    const some = lacks.filter((lack) => lack.isSure === isSure);
    return some.length === 0
      ? []
      : [
          `${countOf(some.length, "thing")} ${ending}:`,
          ...some.map(({ at, message }) => `  ${formatProblem({ at, message })}`),
        ];
  };
  return [
    ...section(true, "that would stop the run before it starts"),
    ...section(false, "that would fail a host only if reached"),
  ].join("\n");
}

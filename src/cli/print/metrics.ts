import { isUnitStep, type RunEvent, type RunResult, succeeded } from "../../model/run.ts";
import type { UnitKey } from "../../model/unit.ts";

export interface MeasuredRun {
  readonly command: string;
  readonly stack: string;
  readonly endedAt: Date;
  readonly seconds: number;
  readonly events: readonly RunEvent[];
  /** Unset when the run failed before any unit's turn. */
  readonly result?: RunResult;
}

type Labels = Readonly<Record<string, string | undefined>>;
type Sample = readonly [labels: Labels, value: number];

const quote = (value: string): string => `"${value.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`;

function formatLabels(labels: Labels): string {
  const pairs = Object.entries(labels).flatMap(([name, value]) => (value ? `${name}=${quote(value)}` : []));
  return `{${pairs.join(",")}}`;
}

/** Samples with the same labels are added up: a step may run twice, and a series may appear only once. */
function gauge(name: string, help: string, common: Labels, samples: readonly Sample[]): string[] {
  const series = new Map<string, number>();
  for (const [labels, value] of samples) {
    const key = formatLabels({ ...common, ...labels });
    series.set(key, (series.get(key) ?? 0) + value);
  }
  if (series.size === 0) return [];
  const lines = [...series].map(([labels, value]) => `${name}${labels} ${Number(value.toFixed(3))}`);
  return [`# HELP ${name} ${help}`, `# TYPE ${name} gauge`, ...lines];
}

function unitLabels(key: UnitKey): Labels {
  const colon = key.indexOf(":");
  return { kind: key.slice(0, colon), unit: key.slice(colon + 1) };
}

function unitCounts({ result }: MeasuredRun): Sample[] {
  const outcomes = result?.results.map(({ outcome }) => outcome) ?? [];
  const counts = ["done", "pending", "skipped", "failed"].map(
    (outcome): Sample => [{ outcome }, outcomes.filter((each) => each === outcome).length],
  );
  return [...counts, [{ outcome: "unchanged" }, result?.unchanged.length ?? 0]];
}

function unitDurations({ result }: MeasuredRun): Sample[] {
  const results = result?.results ?? [];
  return results.map(({ unit, action, outcome, seconds = 0 }) => [{ ...unitLabels(unit), action, outcome }, seconds]);
}

function stepDurations({ events }: MeasuredRun): Sample[] {
  return events
    .filter((event) => event.seconds !== undefined && !isUnitStep(event))
    .map(({ unit, host, step, outcome, seconds = 0 }) => [{ ...unitLabels(unit), host, step, outcome }, seconds]);
}

/** Prometheus's text format, without timestamps, as the node exporter's textfile collector and the Pushgateway want. */
export function formatMetrics(run: MeasuredRun): string {
  const common = { stack: run.stack, command: run.command };
  const success = run.result && succeeded(run.result) ? 1 : 0;
  const families: [name: string, help: string, samples: Sample[]][] = [
    ["run_success", "Whether the run succeeded.", [[{}, success]]],
    ["run_timestamp_seconds", "When the run ended, in Unix time.", [[{}, run.endedAt.getTime() / 1000]]],
    ["run_duration_seconds", "How long the run took.", [[{}, run.seconds]]],
    ["run_units", "The run's units, by outcome.", unitCounts(run)],
    ["unit_duration_seconds", "How long a unit's change took.", unitDurations(run)],
    ["step_duration_seconds", "How long a step of a unit's change took.", stepDurations(run)],
  ];
  const lines = families.flatMap(([name, help, samples]) => gauge(`specwave_${name}`, help, common, samples));
  return `${lines.join("\n")}\n`;
}

import { countOf } from "../core/prose.ts";
import { excerpt, type Host } from "./host.ts";
import { parseReport, report, type Script, sh, withoutReport } from "./script.ts";

export interface UnitState {
  /** systemd's word, such as `active` or `failed`; `restarting` between two crashes. */
  readonly activity: string;
  readonly isRunning: boolean;
  /** It does not run, and systemd is not about to start it. A unit in a crash loop is not down. */
  readonly isDown: boolean;
  readonly isEnabled: boolean;
  /** Someone has enabled it. A unit that cannot be enabled counts as `isEnabled`, but not as this. */
  readonly startsAtBoot: boolean;
  readonly isMasked: boolean;
  readonly needsReload: boolean;
  readonly crashes: number;
  /** It changes with every start of the process. */
  readonly invocation: string;
}

const PROPERTIES = "ActiveState,SubState,UnitFileState,NRestarts,InvocationID,Type,Result,LoadState,NeedDaemonReload";
const NOT_ENABLED = ["disabled", "enabled-runtime", "masked", "masked-runtime"];

export const reportUnits = (units: readonly string[]): Script =>
  units.length === 0 ? sh`true` : report("units", sh`systemctl show -p ${PROPERTIES} -- ${units}`);

/** Gives the units in the order that `reportUnits` had them. It gives none when systemd did not answer. */
export function unitsIn(answers: ReadonlyMap<string, Buffer>): (UnitState | undefined)[] {
  return answers.get("units")?.toString().split("\n\n").map(parseUnit) ?? [];
}

function parseUnit(text: string): UnitState | undefined {
  const lines = [...text.matchAll(/^(\w+)=(.*)$/gm)];
  const unit: Partial<Record<string, string>> = Object.fromEntries(lines.map(([, key, value]) => [key, value]));
  if (unit.ActiveState === undefined) return undefined;
  const hasDoneItsWork = unit.Type === "oneshot" && unit.Result === "success" && unit.LoadState === "loaded";
  const activity = unit.SubState?.includes("auto-restart") ? "restarting" : unit.ActiveState;
  return {
    activity,
    isDown: (activity === "inactive" || activity === "failed") && !hasDoneItsWork,
    isMasked: unit.LoadState === "masked" || unit.UnitFileState?.startsWith("masked") === true,
    isRunning: unit.ActiveState === "active" || unit.ActiveState === "reloading" || hasDoneItsWork,
    isEnabled: unit.LoadState === "loaded" && !NOT_ENABLED.includes(unit.UnitFileState ?? ""),
    startsAtBoot: unit.UnitFileState?.startsWith("enabled") === true,
    needsReload: unit.NeedDaemonReload !== "no",
    crashes: Number(unit.NRestarts ?? 0),
    invocation: unit.InvocationID ?? "",
  };
}

/** Whether it has a process or a running timer, or is about to get one. */
export const isUp = (unit: UnitState | undefined): boolean =>
  unit !== undefined && unit.activity !== "inactive" && unit.activity !== "failed";

export async function readUnit(host: Host, unit: string, afterSeconds = 0): Promise<UnitState | undefined> {
  const script = sh`${afterSeconds > 0 && sh`sleep ${afterSeconds}`}
    ${reportUnits([unit])}`;
  return unitsIn(parseReport(await host.run(`ask systemd about ${unit}`, script)))[0];
}

interface Mending {
  /** `reenable` also takes away the links that the unit no longer asks for. */
  readonly link?: "enable" | "reenable";
  readonly unmask: boolean;
}

/** A mask may lie in /etc or in /run. */
export function loadUnit(unit: string, { link, unmask }: Mending): Script {
  return sh`${unmask && sh`systemctl unmask --quiet --no-reload -- ${unit}`}
    ${unmask && sh`systemctl unmask --quiet --no-reload --runtime -- ${unit}`}
    ${link && sh`systemctl ${link} --quiet --no-reload -- ${unit}`}
    systemctl daemon-reload`;
}

/** The numbers of the lines in a unit's file that this host's systemd ignores. Its words are dropped, as they quote values. */
export async function ignoredLines(host: Host, path: string): Promise<number[]> {
  const verify = sh`LC_ALL=C systemd-analyze verify --man=no -- ${path} 2>&1 | grep -i ignoring | cut -d : -f 1,2`;
  const lines = String(parseReport(await host.run(`check ${path}`, report("ignored", verify))).get("ignored"));
  const numbers = lines.split("\n").flatMap((line) => (line.startsWith(`${path}:`) ? Number(line.split(":")[1]) : []));
  return [...new Set(numbers.filter((number) => number > 0))];
}

/** `reset-failed` clears the count of crashes, and the limit on starts in quick succession. */
export function restartUnit(unit: string): Script {
  return sh`systemctl reset-failed -- ${unit} 2>/dev/null || true
    systemctl restart -- ${unit}`;
}

export function reloadUnit(unit: string): Script {
  return sh`systemctl reset-failed -- ${unit} 2>/dev/null || true
    systemctl reload -- ${unit}`;
}

/** A unit that systemd does not know is as good as stopped. One that will not stop is an error. */
export function stopUnit(unit: string): Script {
  return sh`systemctl stop -- ${unit} || ! systemctl is-active --quiet -- ${unit}
    systemctl disable --quiet --no-reload -- ${unit} 2>/dev/null || true
    systemctl reset-failed -- ${unit} 2>/dev/null || true`;
}

/**
 * What the unit has logged since a time on the host's clock, masked.
 * Older lines stay on the host: they may hold secrets that are no longer known, and so would not be masked.
 */
export async function recentLog(host: Host, unit: string, since: string): Promise<string[]> {
  // The last words of a process that has just died may not be in the journal yet.
  const script = sh`timeout 5 journalctl --sync 2>/dev/null || true
    ${report("status", sh`systemctl status --full --lines=0 -- ${unit} 2>/dev/null || true`)}
    journalctl --quiet --no-pager --output cat --lines 15 --since ${`@${since}`} ${`--unit=${unit}`}`;
  const { code, output } = await host.tryRun(script);
  const log = code === 0 ? excerpt(withoutReport(output)).map((line) => `log: ${line}`) : [];
  return [...excerpt(failedCommandsIn(String(parseReport(output).get("status")))), ...log];
}

/** A program that could not be run logs nothing itself. Its arguments are left out, as they may be secret. */
function failedCommandsIn(status: string): string {
  const ended = status.matchAll(
    /^ *Process: \d+ (Exec\w+=\S+).* \(code=(?:exited, (?!status=0)|\w+, (?=signal))(.+)\)$/gm,
  );
  return [...ended].map(([, program, how]) => `${program} ended with ${how}\n`).join("");
}

/** A process that has run this long since its last crash is no longer in a loop. */
const RECOVERED_SECONDS = 60;

/** Says how a unit keeps crashing, if it does. Between two crashes systemd calls it active. */
export async function crashLoopOf(host: Host, unit: string, state: UnitState): Promise<string | undefined> {
  if (state.activity === "failed") return `${unit} has failed`;
  const loop = `${unit} is in a crash loop (${countOf(state.crashes, "restart")})`;
  if (state.activity === "restarting") return loop;
  if (state.crashes < 2 || state.activity === "inactive") return undefined;
  const script = sh`started=$(TZ=UTC systemctl show -p ExecMainStartTimestamp --value -- ${unit})
    ${report("age", sh`echo $(($(date +%s) - $(date -d "$started" +%s)))`)}`;
  const age = parseReport(await host.run(`ask systemd about ${unit}`, script)).get("age");
  return Number(String(age)) < RECOVERED_SECONDS ? loop : undefined;
}

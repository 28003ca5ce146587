import { SpecwaveError } from "../../core/errors.ts";
import { countOf } from "../../core/prose.ts";
import { describeKey, keyOf, type UnitKey } from "../../model/unit.ts";
import type { Session } from "../../operations/run.ts";
import type { StackState } from "../../pulumi/engine/state.ts";
import { requireConsent } from "../ask.ts";
import type { CommandSpec } from "../command.ts";
import { CONSENT_OPTIONS, type ConsentOptions } from "../deploy-options.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import { JSON_OPTION, SELECTOR_OPTION, type SelectOptions, STACK_OPTIONS, type StackOptions } from "../options.ts";

interface Options extends StackOptions, SelectOptions, ConsentOptions {
  readonly host?: string;
  readonly all?: boolean;
  readonly json?: boolean;
}

/** An empty selector matches everything, and is what an unset shell variable gives. */
function checkChoice(names: readonly string[], { selector, host, all }: Options): void {
  const isChosen = names.length > 0 || /[^\s,]/.test(selector ?? "") || host !== undefined;
  if (all && isChosen) throw new SpecwaveError("--all goes with no unit, --selector or --host");
  if (all || isChosen) return;
  throw new SpecwaveError({ message: "say what to forget", hint: "name units, or give --selector, --host or --all" });
}

async function choose(state: StackState, names: readonly string[], { selector, host }: Options): Promise<UnitKey[]> {
  const { deployedUnits, findDeployed } = await import("../../operations/deployed.ts");
  const { servicesOn } = await import("../../operations/forget.ts");
  const { selectUnits } = await import("../../graph/select.ts");
  const keys = names.map((name) => findDeployed(state, name).unit);
  const units = selectUnits(deployedUnits(state), { names: keys, selector }).units.map(keyOf);
  return host === undefined ? units : servicesOn(host, units, state);
}

const describe = (unit: UnitKey, host: string | undefined): string =>
  host === undefined ? describeKey(unit) : `${describeKey(unit)} on ${host}`;

async function review(units: readonly UnitKey[], state: StackState, stack: string, options: Options): Promise<void> {
  if (options.yes) return;
  const mark = (unit: UnitKey): string => (state.units.get(unit)?.resource.protect ? " (protected)" : "");
  console.error(units.map((unit) => `- ${describe(unit, options.host)}${mark(unit)}\n`).join(""));
  const what = units.length === 1 ? "this" : "these";
  await requireConsent(`Nothing is stopped or removed. Drop ${what} from the state of ${stack}?`);
}

async function forget(session: Session, names: readonly string[], options: Options): Promise<UnitKey[]> {
  const { requireState } = await import("../../operations/deployed.ts");
  const { forgetHost, forgetUnits } = await import("../../operations/forget.ts");
  const state = await requireState(session.workspace);
  const units = await choose(state, names, options);
  if (units.length === 0) return [];
  await review(units, state, session.workspace.stack, options);
  if (options.host === undefined) await forgetUnits(session, state, units);
  else await forgetHost(session, state, units, options.host);
  return units;
}

function formatForgotten(stack: string, units: readonly UnitKey[], host: string | undefined): string {
  if (units.length === 0) return `${stack}: nothing is deployed`;
  const what = host === undefined ? countOf(units.length, "unit") : `the host ${host}`;
  const rows = units.map((unit) => `forgotten  ${describe(unit, host)}\n`).join("");
  return `${rows}\n${stack}: forgot ${what}, and stopped nothing. The next \`up\` takes back what is still in the stack.`;
}

export const command: CommandSpec<Options> = {
  summary: "drop units or a host from the state, and leave them running",
  arguments: [{ name: "[units...]", description: "the units to forget", complete: "unit" }],
  options: [
    { flags: "--host <name>", description: "forget this host, in all services or the chosen ones", flagOnly: true },
    { flags: "--all", description: "forget every unit", flagOnly: true },
    { ...SELECTOR_OPTION, flagOnly: true },
    ...CONSENT_OPTIONS,
    ...STACK_OPTIONS,
    JSON_OPTION,
    ...KUBE_OPTIONS,
  ],
  examples: ["specwave forget -s prod --host web3", "specwave forget -s prod legacy@app --yes"],
  async run(options, names) {
    checkChoice(names, options);
    const { inSession, lockSeconds } = await import("../deploy.ts");
    const { waitingForLock } = await import("../../pulumi/engine/lock.ts");
    const { findWorkspace } = await import("../../pulumi/engine/open.ts");
    const seconds = lockSeconds(options);
    const workspace = await findWorkspace(options);
    const forgotten = await waitingForLock(workspace, seconds, () =>
      inSession(workspace, options, (session) => forget(session, names, options)),
    );
    const [{ stack }, { host }] = [workspace, options];
    if (options.json) console.log(JSON.stringify({ stack, host, forgotten }, null, 2));
    else console.log(formatForgotten(stack, forgotten, host));
    return 0;
  },
};

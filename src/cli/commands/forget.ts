import { SpecwaveError } from "../../core/errors.ts";
import { countOf } from "../../core/prose.ts";
import { print, printableLines } from "../../core/terminal.ts";
import { describeKey, type UnitKey } from "../../model/unit.ts";
import type { ForgetRequest, Forgotten } from "../../operations/forget.ts";
import { requireConsent } from "../ask.ts";
import type { CommandSpec } from "../command.ts";
import { CONSENT_OPTIONS, type ConsentOptions } from "../deploy-options.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import { withProgress } from "../operate.ts";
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

const describe = (unit: UnitKey, host: string | undefined): string =>
  host === undefined ? describeKey(unit) : `${describeKey(unit)} on ${host}`;

function reviewer({ yes }: Options): ForgetRequest["review"] {
  return async ({ stack, host, forgotten }, isProtected) => {
    if (yes) return;
    const rows = forgotten.map((unit) => `- ${describe(unit, host)}${isProtected(unit) ? " (protected)" : ""}\n`);
    console.error(printableLines(rows.join("")));
    const what = forgotten.length === 1 ? "this" : "these";
    await requireConsent(`Nothing is stopped or removed. Drop ${what} from the state of ${stack}?`);
  };
}

function formatForgotten({ stack, host, forgotten: units }: Forgotten): string {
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
    const { forget } = await import("../../operations/forget.ts");
    const result = await withProgress(options, (common) =>
      forget({ ...options, names, ...common, review: reviewer(options) }),
    );
    print(options.json ? JSON.stringify(result, null, 2) : formatForgotten(result));
    return 0;
  },
};

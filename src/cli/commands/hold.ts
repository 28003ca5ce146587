import { SpecwaveError } from "../../core/errors.ts";
import { print } from "../../core/terminal.ts";
import { describeHold } from "../../model/hold.ts";
import { describeKey } from "../../model/unit.ts";
import type { CommandSpec } from "../command.ts";
import { type ConsentOptions, LOCK_OPTION, YES_OPTION } from "../deploy-options.ts";
import { JSON_OPTION, STACK_OPTIONS, type StackOptions } from "../options.ts";

interface Options extends StackOptions, ConsentOptions {
  readonly reason?: string;
  readonly limit?: string;
  readonly json?: boolean;
}

export const command: CommandSpec<Options> = {
  summary: "keep every run from changing, repairing or removing a unit",
  arguments: [{ name: "<unit>", description: "a deployed unit", complete: "unit" }],
  options: [
    { flags: "--reason <text>", description: "why it is held; diff, up and status show it", flagOnly: true },
    { flags: "--limit <pattern>", description: "hold a service on these hosts only", flagOnly: true },
    { ...YES_OPTION, description: "accepted for scripts; nothing is asked" },
    LOCK_OPTION,
    ...STACK_OPTIONS,
    JSON_OPTION,
  ],
  examples: [
    'specwave hold -s prod api@app --reason "hotfix for incident 42"',
    "specwave hold uploader --limit web1 --reason debugging",
  ],
  async run({ limit: hosts, reason = "", ...options }, [name = ""]) {
    if (reason.trim() === "") throw new SpecwaveError({ message: "a hold needs a reason", hint: 'add --reason "…"' });
    const { hold } = await import("../../operations/hold.ts");
    const result = await hold({ ...options, name, hosts, reason });
    const lines = result.holds.map((each) => `${describeKey(result.unit)} is ${describeHold(each)}`);
    print(options.json ? JSON.stringify(result, null, 2) : lines.join("\n"));
    return 0;
  },
};

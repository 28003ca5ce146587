import { print } from "../../core/terminal.ts";
import { describeKey } from "../../model/unit.ts";
import type { CommandSpec } from "../command.ts";
import { type ConsentOptions, LOCK_OPTION, YES_OPTION } from "../deploy-options.ts";
import { JSON_OPTION, STACK_OPTIONS, type StackOptions } from "../options.ts";

interface Options extends StackOptions, ConsentOptions {
  readonly json?: boolean;
}

export const command: CommandSpec<Options> = {
  summary: "end a unit's holds, so that the next `up` applies what waits",
  arguments: [{ name: "<unit>", description: "a deployed unit", complete: "unit" }],
  options: [
    { ...YES_OPTION, description: "accepted for scripts; nothing is asked" },
    LOCK_OPTION,
    ...STACK_OPTIONS,
    JSON_OPTION,
  ],
  examples: ["specwave unhold -s prod api@app"],
  async run(options, [name = ""]) {
    const { unhold } = await import("../../operations/hold.ts");
    const result = await unhold({ ...options, name });
    const verdict = result.holds.length > 0 ? "is no longer held. `specwave diff` shows what waited." : "is not held.";
    print(options.json ? JSON.stringify(result, null, 2) : `${describeKey(result.unit)} ${verdict}`);
    return 0;
  },
};

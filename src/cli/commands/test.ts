import { countOf } from "../../core/prose.ts";
import { print } from "../../core/terminal.ts";
import { describeKey } from "../../model/unit.ts";
import type { CommandSpec } from "../command.ts";
import { LOGS_OPTION } from "../deploy-options.ts";
import { KUBE_OPTIONS } from "../kube-options.ts";
import { withProgress } from "../operate.ts";
import { JSON_OPTION, STACK_OPTIONS, type StackOptions } from "../options.ts";

interface Options extends StackOptions {
  readonly only: readonly string[];
  readonly logs?: boolean;
  readonly json?: boolean;
}

export const command: CommandSpec<Options> = {
  summary: "run the tests of a release's chart, as they are in its deployed revision",
  arguments: [{ name: "<unit>", description: "a release", complete: "unit" }],
  options: [
    ...STACK_OPTIONS,
    {
      flags: "--only <name>",
      description: "run only the test pod or Job of this name",
      repeatable: true,
      flagOnly: true,
    },
    LOGS_OPTION,
    JSON_OPTION,
    ...KUBE_OPTIONS,
  ],
  examples: ["specwave test -s prod api@app", "specwave test -s prod api@app --only api-smoke --logs"],
  async run(options, [name = ""]) {
    const { testUnit } = await import("../../operations/test.ts");
    const result = await withProgress(options, (common) => testUnit({ ...options, name, ...common }));
    const { unit, passed } = result;
    const verdict =
      passed.length > 0 ? `${countOf(passed.length, "test")} passed: ${passed.join(", ")}` : "its chart has no tests";
    print(options.json ? JSON.stringify(result, null, 2) : `${describeKey(unit)}: ${verdict}`);
    return 0;
  },
};

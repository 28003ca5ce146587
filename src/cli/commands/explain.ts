import { SpecwaveError, throwIfAny } from "../../core/errors.ts";
import { didYouMean } from "../../core/suggest.ts";
import { print } from "../../core/terminal.ts";
import type { CommandSpec } from "../command.ts";
import { JSON_OPTION, RENDER_OPTIONS, type RenderOptions, STACK_OPTIONS, type StackOptions } from "../options.ts";

interface Options extends StackOptions, RenderOptions {
  readonly host?: string;
  readonly service?: string;
  readonly json?: boolean;
}

function chooseHost(hosts: readonly string[]): string {
  const [only, ...others] = hosts;
  if (only !== undefined && others.length === 0) return only;
  throw new SpecwaveError({ message: "for which host? Name one with --host", hint: didYouMean("", hosts) });
}

export const command: CommandSpec<Options> = {
  summary: "show a variable's value on a host, where it comes from and what reads it",
  arguments: [{ name: "<variable>", description: "a name, or a path such as platform.api.port" }],
  options: [
    ...STACK_OPTIONS,
    { flags: "--host <host>", description: "the host whose value to explain" },
    { flags: "--service <name>", description: "the spec that the variable `service` stands for", complete: "unit" },
    JSON_OPTION,
    ...RENDER_OPTIONS,
  ],
  examples: [
    "specwave explain log_level -s prod --host web1",
    "specwave explain service.limits.mem -s prod --host web1 --service api",
  ],
  async run(options, [variable = ""]) {
    const { findTarget } = await import("../../plan/target.ts");
    const { offlineOpener, requireServices } = await import("../../check/offline.ts");
    const { explainVariable } = await import("../../check/variables/explain.ts");
    const { formatExplanation } = await import("../print/explain-report.ts");
    const { toJson } = await import("../../ansible/dump.ts");
    const { fromPlain } = await import("../../core/data.ts");
    const target = findTarget(options);
    const open = await offlineOpener(target.root, options);
    const services = requireServices(await open(target));
    const host = options.host ?? chooseHost(services.catalog.inventory.hosts);
    const explanation = await explainVariable(services, { variable, host, service: options.service });
    if (options.json) print(toJson(fromPlain(explanation), { indent: 2 }));
    else if (explanation.value !== undefined || explanation.definitions.length > 0)
      print(formatExplanation(explanation));
    throwIfAny(explanation.problems);
    return 0;
  },
};

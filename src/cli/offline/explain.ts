import { toJson } from "../../ansible/dump.ts";
import { offlineOpener, requireServices } from "../../check/offline.ts";
import { explainVariable } from "../../check/variables/explain.ts";
import { fromPlain } from "../../core/data.ts";
import { SpecwaveError, throwIfAny } from "../../core/errors.ts";
import { didYouMean } from "../../core/suggest.ts";
import { print } from "../../core/terminal.ts";
import { findTarget } from "../../plan/target.ts";
import type { ExplainFlags } from "../commands/explain.ts";
import { formatExplanation } from "../print/explain-report.ts";

function chooseHost(hosts: readonly string[]): string {
  const [only, ...others] = hosts;
  if (only !== undefined && others.length === 0) return only;
  throw new SpecwaveError({ message: "for which host? Name one with --host", hint: didYouMean("", hosts) });
}

export async function runExplain(options: ExplainFlags, [variable = ""]: readonly string[]): Promise<number> {
  const target = findTarget(options);
  const open = await offlineOpener(target.root, options);
  const services = requireServices(await open(target));
  const host = options.host ?? chooseHost(services.catalog.inventory.hosts);
  const explanation = await explainVariable(services, { variable, host, service: options.service });
  if (options.json) print(toJson(fromPlain(explanation), { indent: 2 }));
  else if (explanation.value !== undefined || explanation.definitions.length > 0) print(formatExplanation(explanation));
  throwIfAny(explanation.problems);
  return 0;
}

// Answers what a program asks about its units. A failure is an answer too, since Pulumi would wrap it in its own words.
import { problemsOf } from "../../core/errors.ts";
import { describeProblems, hiddenPattern } from "../../core/redact.ts";
import type { UnitAddress } from "../../lifecycle/context.ts";
import type { Lifecycle } from "../../lifecycle/lifecycle.ts";
import { nameProblems } from "../../lifecycle/problems.ts";
import type { PreparedUnit } from "../../lifecycle/record.ts";
import { parseUrn, unwrapSecret, wrapSecret } from "../../model/resource.ts";
import type { UnitKey } from "../../model/unit.ts";
import { type Properties, readRecord, tryReadRecord } from "./record.ts";
import type { ExportedResource } from "./stored.ts";

export const refusalOf = (error: unknown): Properties => ({ refusal: describeProblems(problemsOf(error)) });

/** What a preview knows of a unit's results, as outputs. */
export async function namesOf(
  lifecycle: Lifecycle,
  address: UnitAddress,
  prepared?: PreparedUnit,
): Promise<Properties> {
  if (!prepared) return {};
  const context = lifecycle.context(address, prepared.key, {}, prepared.cluster);
  const namespace = (await lifecycle.handlerFor(prepared.metadata)).namespaceOf?.(prepared.unit, context);
  return namespace === undefined ? {} : { __namespace: namespace };
}

/** The program passes the unit's outputs, since a run checks only the units that it targets. */
export async function readObject(lifecycle: Lifecycle, args: Properties): Promise<Properties> {
  const { urn, outputs, cluster, name, isPreview } = JSON.parse(String(unwrapSecret(args.request)));
  const { project, stack, unit = "release:" } = parseUrn(urn);
  try {
    const { metadata, key, state, snapshot, applied, hidden } = readRecord(outputs);
    const context = lifecycle.context({ project, stack, unit }, key, { isPreview }, cluster);
    const found = await (await lifecycle.handlerFor(metadata)).readObject?.(state, name, applied ?? snapshot, context);
    if (!found) return {};
    const text = JSON.stringify(found.object);
    return { object: wrapSecret(text), isSecret: found.isSecret || hiddenPattern(hidden ?? []).test(text) };
  } catch (error) {
    return { refusal: describeProblems(nameProblems(unit, problemsOf(error))) };
  }
}

/** `units` has the unit's key, and then those of its aliases. */
export function deployedArguments(resources: readonly ExportedResource[], { units }: Properties): Properties {
  const found = (units as UnitKey[]).flatMap((unit) => resources.filter(({ urn }) => parseUrn(urn).unit === unit));
  const { inputs = {}, outputs = {} } = found[0] ?? {};
  const [desired, deployed] = [tryReadRecord(inputs), tryReadRecord(outputs)];
  // A run that changes nothing stores only inputs. Those of a change that waits for a hold are ahead of what is deployed.
  const args = (desired?.digest === deployed?.digest && desired?.args) || deployed?.args;
  return { isDeployed: deployed !== undefined, ...(args && { args: wrapSecret(JSON.stringify(args)) }) };
}

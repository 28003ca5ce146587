// Builds stacks and units inside a program. The build's code is loaded on demand: a program that is handed its plan needs none of it.
import * as pulumi from "@pulumi/pulumi";
import type { DataMap } from "../core/data.ts";
import { type Origin, SpecwaveError } from "../core/errors.ts";
import { holdsHidden } from "../core/redact.ts";
import { findProgramRoot } from "../model/program.ts";
import { keyOf } from "../model/unit.ts";
import type { BuildOptions, OpenStack } from "../plan/build.ts";
import type { StackConfigValues } from "../plan/config.ts";
import { writtenAt } from "../plan/define.ts";
import type { BuiltUnit } from "../plan/inputs/build.ts";
import type { Stack } from "../plan/stack.ts";
import { findTarget, type Target } from "../plan/target.ts";
import { isConfigSecret } from "../pulumi/internals.ts";
import { list, tryGetProgramInput } from "./program-input.ts";
import type { Fields, Standalone } from "./unit-component.ts";

export async function open(stack: Stack, more: BuildOptions = {}): Promise<OpenStack> {
  const { openStack } = await import("../plan/build.ts");
  return openStack(stack, { ...(await tryGetProgramInput())?.build, ...more });
}

/** Tells `specwave lock` what a stack's charts now resolve to, if it has asked. No password leaves the program. */
export async function listCharts({ stack }: OpenStack): Promise<void> {
  if ((await tryGetProgramInput())?.wantsListing !== "charts") return;
  const charts = await (await import("../plan/lock-stack.ts")).chartsOf(stack);
  if (charts.some(({ chart, wanted = "" }) => holdsHidden(`${chart} ${wanted}`)))
    throw new SpecwaveError({
      at: stack.at,
      message: "a chart's name or version is a secret, which specwave.lock would show",
      hint: "wrap it in `pulumi.unsecret`",
    });
  await list({ units: [], groups: {}, charts });
}

function programConfig(): StackConfigValues {
  const entries = Object.entries(pulumi.runtime.allConfig());
  const values = entries.map(([key, text]) => [key, { text, isSecret: isConfigSecret(pulumi.runtime, key) }] as const);
  return { project: pulumi.getProject(), values: new Map(values) };
}

const targetAt = ({ file }: Origin): Target => ({
  root: findProgramRoot(process.cwd()),
  name: pulumi.getStack(),
  file,
  kind: "typescript",
});

/** Reads the stack that the program holds, or else the file in stacks/ that has the Pulumi stack's name. */
export async function loadProgramStack(written: unknown, at: Origin): Promise<Stack> {
  const { loadStack, stackFromScript } = await import("../plan/load.ts");
  const [target, options] = [targetAt(at), { config: programConfig() }];
  if (written !== undefined) return { ...(await stackFromScript(written, target, options)), at };
  return loadStack(findTarget({ stack: target.name }, target.root), options);
}

/** Builds a unit that stands alone, from its settled arguments. */
export async function buildAlone(
  head: Standalone,
  fields: Fields,
  unknown: readonly string[],
  otherPorts: DataMap,
): Promise<BuiltUnit> {
  const [{ stackFromConfig }, { PartlyKnownStack }, { DRAFT, refuseExposed }] = await Promise.all([
    import("../plan/load.ts"),
    import("../plan/inputs/build.ts"),
    import("../plan/inputs/fill.ts"),
  ]);
  const { at, trace } = head.site;
  const all = (await tryGetProgramInput())?.build.settings ?? [];
  const settings = all.filter(({ id }) => id === head.id).map((each) => ({ ...each, id: head.realId }));
  const written = head.asStack(fields, (part) => writtenAt(part, trace));
  refuseExposed(written, at);
  const stack = new PartlyKnownStack(written, async (filled) =>
    open({ ...stackFromConfig(filled, targetAt(at)), at }, { otherPorts, settings, set: [] }),
  );
  const built = await stack.build(keyOf({ kind: head.kind, id: head.realId }), unknown);
  if (built.unit?.kind === "release") await listCharts(await stack.with(DRAFT).open);
  return built;
}

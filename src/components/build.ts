// Builds stacks and units inside a program. The build's code is loaded on demand: a program that is handed its plan needs none of it.
import * as pulumi from "@pulumi/pulumi";
import type { DataMap } from "../core/data.ts";
import type { Origin } from "../core/errors.ts";
import { findProgramRoot } from "../model/program.ts";
import { keyOf } from "../model/unit.ts";
import type { BuildOptions, OpenStack } from "../plan/build.ts";
import type { StackConfigValues } from "../plan/config.ts";
import { writtenAt } from "../plan/define.ts";
import type { BuiltUnit } from "../plan/inputs/build.ts";
import type { Stack } from "../plan/stack.ts";
import { findTarget, type Target } from "../plan/target.ts";
import { isConfigSecret } from "../pulumi/internals.ts";
import { tryGetProgramInput } from "./program-input.ts";
import type { Fields, Standalone } from "./unit-component.ts";

export async function open(stack: Stack, more: BuildOptions = {}): Promise<OpenStack> {
  const { openStack } = await import("../plan/build.ts");
  return openStack(stack, { ...(await tryGetProgramInput())?.build, ...more });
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
  const [{ stackFromConfig }, { PartlyKnownStack }] = await Promise.all([
    import("../plan/load.ts"),
    import("../plan/inputs/build.ts"),
  ]);
  const { at, trace } = head.site;
  const set = (await import("../plan/overrides.ts")).flagsFor(head, (await tryGetProgramInput())?.build.set ?? []);
  const written = head.asStack(fields, (part) => writtenAt(part, trace));
  const stack = new PartlyKnownStack(written, async (filled) =>
    open({ ...stackFromConfig(filled, targetAt(at)), at }, { otherPorts, set }),
  );
  return stack.build(keyOf({ kind: head.kind, id: head.realId }), unknown);
}

import { dirname, resolve } from "node:path";
import { displayPath } from "../core/files.ts";
import { endRun } from "../core/scratch.ts";
import { isSecret } from "../core/secret.ts";
import { normalizeIdentity } from "../graph/identity.ts";
import type { StackConfig } from "../model/config.ts";
import { findProgramRoot } from "../model/program.ts";
import { openStack, planOfUnits } from "../plan/build.ts";
import { readConfigFiles, type StackConfigValues } from "../plan/config.ts";
import { CALL_SITE } from "../plan/define.ts";
import { framesOf } from "../plan/formats/typescript/to-data.ts";
import { fill, OFFLINE } from "../plan/inputs/fill.ts";
import { withInputs } from "../plan/inputs/references.ts";
import { loadStack, stackFromScript } from "../plan/load.ts";
import type { Stack } from "../plan/stack.ts";
import type { StackFunction } from "../plan/stack-types.ts";
import { findTarget, type Target, tryFindRoot } from "../plan/target.ts";
import type { TestPlan } from "./types.ts";
import { pick, testRelease, testService, testTask } from "./units.ts";

/** How `planOf` builds a stack. */
export interface PlanOptions {
  /** The project's root. Default: the project of the file that defines the stack, or else of the working folder. */
  readonly root?: string | undefined;
  /** The stack's name, for `Pulumi.<stack>.yaml`. Default: that of the file that defines it. */
  readonly stack?: string | undefined;
  /** Config values, over those of that file. A secret in the file is not opened. */
  readonly config?: Readonly<Record<string, unknown>> | undefined;
  /** The stack's inputs. One that is not given gets a placeholder. */
  readonly inputs?: Readonly<Record<string, unknown>> | undefined;
  /** Files that hold Ansible vault passwords. Default: where Ansible finds them. */
  readonly vaultPasswordFiles?: readonly string[] | undefined;
}

function targetOf(stack: StackConfig | StackFunction | string, options: PlanOptions): Target {
  if (typeof stack === "string") return findTarget({ stack }, options.root);
  const path = framesOf(String(Reflect.get(Object(stack), CALL_SITE)))[0]?.path;
  const found = (path && tryFindRoot(dirname(path))) ?? tryFindRoot(process.cwd()) ?? findProgramRoot(process.cwd());
  const root = resolve(options.root ?? found);
  const file = path ? displayPath(root, path) : "the stack";
  return { root, file, kind: "typescript", name: options.stack ?? /([^/]+)\.\w+$/.exec(file)?.[1] ?? "test" };
}

const inClear = (value: unknown): unknown => (isSecret(value) ? value.reveal() : value);

function configOf(target: Target, given: PlanOptions["config"] = {}): StackConfigValues {
  const { project, values } = readConfigFiles(target);
  const more = Object.entries(given).map(([key, value]) => {
    const text = typeof inClear(value) === "string" ? String(inClear(value)) : JSON.stringify(inClear(value));
    return [key.includes(":") ? key : `${project}:${key}`, { text, isSecret: isSecret(value) }] as const;
  });
  return { project, values: new Map([...values, ...more]) };
}

function withGivenInputs(stack: Stack, inputs: PlanOptions["inputs"] = {}): Stack {
  if (!stack.inputs) return stack;
  const settled = Object.entries(inputs).map(
    ([name, value]) => [name, { value: inClear(value), isKnown: true, isSecret: isSecret(value) }] as const,
  );
  return stack.inputs.reread(fill(withInputs(stack.inputs.written, new Map(settled)), OFFLINE, true).stack);
}

/** Tests may run side by side, and share the folder that holds the charts. */
let running = 0;

/**
 * Builds a stack and renders all of it, with every secret masked. It needs Helm, and nothing that is deployed.
 * @param stack What `defineStack` gave, or the name of a stack in `stacks/`.
 * @example
 * const plan = await planOf(stack);
 * assert.equal(plan.release("api@app").object("Deployment", "api").spec.replicas, 3);
 */
export async function planOf(
  stack: StackConfig | StackFunction | string,
  options: PlanOptions = {},
): Promise<TestPlan> {
  running++;
  try {
    const target = targetOf(stack, options);
    const loading = { config: configOf(target, options.config) };
    const loaded = await (typeof stack === "string"
      ? loadStack(target, loading)
      : stackFromScript(stack, target, loading));
    const vault = { vaultPasswordFile: options.vaultPasswordFiles };
    const open = await openStack(withGivenInputs(loaded, options.inputs), { vault, offline: true });
    const { units, ports = {} } = await planOfUnits(open, open.units);
    const releases = await Promise.all(
      units.flatMap((unit) => (unit.kind === "release" ? [testRelease(unit, target.root)] : [])),
    );
    const services = units.flatMap((unit) => (unit.kind === "service" ? [testService(unit, ports[unit.id])] : []));
    const tasks = units.flatMap((unit) => (unit.kind === "task" ? [testTask(unit)] : []));
    const idOf = ({ unit }: { unit: string }): string => unit.slice(unit.indexOf(":") + 1);
    return {
      releases,
      services,
      tasks,
      release: (identity) => pick(releases, idOf, normalizeIdentity(identity), "this stack", "release"),
      service: (name) => pick(services, idOf, name, "this stack", "service"),
      task: (name) => pick(tasks, idOf, name, "this stack", "task"),
    };
  } finally {
    if (--running === 0) await endRun();
  }
}

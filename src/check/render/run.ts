import { existsSync, lstatSync, realpathSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { loadConfig } from "../../ansible/config.ts";
import { openKeyring } from "../../ansible/vault/keyring.ts";
import type { PasswordOptions } from "../../ansible/vault/passwords.ts";
import { SpecwaveError } from "../../core/errors.ts";
import type { Unit } from "../../model/unit.ts";
import { type BuildOptions, openStack } from "../../plan/build.ts";
import { loadStack } from "../../plan/load.ts";
import { listTargets, type Target } from "../../plan/target.ts";
import { type Checkout, inCopy } from "./checkout.ts";
import { inBaseline, mirrored } from "./in-baseline.ts";
import type { Project } from "./project.ts";
import type { Report, Result } from "./result.ts";
import { CheckSelection } from "./selection.ts";
import { asFailure, type Failed, type Side } from "./side.ts";
import { checkStack, type StackPair } from "./stack.ts";

export interface CheckOptions {
  readonly names: readonly string[];
  readonly selector?: string;
  readonly extraVars: readonly string[];
  readonly vault: PasswordOptions;
  readonly engine: "specwave" | "ansible";
  readonly manifests: boolean;
  readonly showSecrets: boolean;
}

export type Against = "ansible" | "2.16" | "2.20";

/** Both sides take their vault passwords from the working tree, and ask for them once. */
async function buildOptions({ root }: Project, { vault, extraVars }: CheckOptions): Promise<BuildOptions> {
  const cwd = process.cwd();
  return {
    keyring: await openKeyring(loadConfig(root), { ...vault, cwd }),
    extraVars,
    cwd,
    offline: true,
    specFiles: new Map(),
    results: new Map(),
  };
}

async function openTree(target: Target, options: BuildOptions, byAnsible: boolean): Promise<Side> {
  const open = await openStack(await loadStack(target), options);
  return { open, within: (work) => work(), byAnsible };
}

async function openBase(
  checkout: Checkout,
  target: Target,
  project: Project,
  options: BuildOptions,
  byAnsible: boolean,
): Promise<Side | Failed> {
  // A file of extra vars is the baseline's own where the baseline has it.
  const files = (options.extraVars ?? []).map((text) =>
    text.startsWith("@") ? mirrored(checkout, resolve(text.slice(1))) : undefined,
  );
  const extraVars = options.extraVars?.map((text, index) => (files[index] ? `@${files[index]}` : text));
  const shared = new Set(files.filter((file) => file !== undefined));
  const within = <T>(work: () => Promise<T>): Promise<T> => inBaseline(checkout, shared, work);
  const relocate = (text: string): string => text.replaceAll(checkout.folder, () => checkout.top);
  try {
    const open = await within(async () =>
      openStack(await loadStack(target, { modulesFrom: project.root }), { ...options, extraVars, cwd: process.cwd() }),
    );
    return { open, within, relocate, byAnsible };
  } catch (error) {
    return asFailure(error, relocate);
  }
}

function baselineTargets(checkout: Checkout, project: Project): Target[] {
  const root = inCopy(checkout, realpathSync(project.root));
  const steps = relative(checkout.folder, root).split(sep);
  const isLent = steps.some((_, count) =>
    lstatSync(join(checkout.folder, ...steps.slice(0, count + 1)), { throwIfNoEntry: false })?.isSymbolicLink(),
  );
  if (isLent)
    throw new SpecwaveError({
      message: `git ignores ${project.root}, so it has no baseline`,
      hint: "commit the project",
    });
  if (!existsSync(root)) return [];
  const all = listTargets(root);
  if (!project.named) return all;
  const [own] = project.targets;
  if (own && existsSync(join(root, own.file))) return [{ ...own, root }];
  return all.filter(({ name }) => name === project.named);
}

async function checkPairs(
  pairs: readonly StackPair[],
  options: CheckOptions,
  keep: (unit: Unit) => boolean,
): Promise<Result[]> {
  const selection = new CheckSelection(options.names, options.selector);
  const results: Result[] = [];
  for (const pair of pairs) {
    const specs = pair.tree?.open.services?.catalog.specs ?? [];
    const broken = new Set(specs.filter(({ problems }) => problems.length > 0).map(({ name }) => name));
    results.push(
      ...(await checkStack(pair, { ...options, select: (units) => selection.select(units.filter(keep), broken) })),
    );
  }
  selection.requireMatches();
  return results;
}

async function openTrees({ targets }: Project, options: BuildOptions, byAnsible: boolean): Promise<Side[]> {
  const sides: Side[] = [];
  for (const target of targets) sides.push(await openTree(target, options, byAnsible));
  return sides;
}

const nameOf = ({ open }: Side): string => open.stack.target.name;

/** Compares the working tree with a revision's copy. */
export async function checkRevision(project: Project, checkout: Checkout, options: CheckOptions): Promise<Result[]> {
  const build = await buildOptions(project, options);
  const byAnsible = options.engine === "ansible";
  const trees = await openTrees(project, build, byAnsible);
  await checkout.ready;
  const baseline = baselineTargets(checkout, project);
  if (project.missing && baseline.length === 0) throw project.missing;
  const pairs = new Map<string, StackPair>(trees.map((tree) => [nameOf(tree), { name: nameOf(tree), tree }]));
  for (const target of baseline) {
    const base = await openBase(checkout, target, project, build, byAnsible);
    pairs.set(target.name, { name: target.name, tree: pairs.get(target.name)?.tree, base });
  }
  return checkPairs([...pairs.values()], options, () => true);
}

/** Compares the working tree's services as two engines, or two releases of Ansible, render them. */
export async function checkAgainst(project: Project, against: Against, options: CheckOptions): Promise<Report> {
  if (project.missing) throw project.missing;
  const build = await buildOptions(project, options);
  const own = await openTrees(project, build, false);
  const check = (pairs: readonly StackPair[]): Promise<Result[]> =>
    checkPairs(pairs, options, ({ kind }) => kind === "service");
  if (against === "ansible") {
    const results = await check(own.map((tree) => ({ name: nameOf(tree), base: { ...tree, byAnsible: true }, tree })));
    return { base: "Ansible's render", tree: "specwave's render", results };
  }
  const other = await openTrees(project, { ...build, ansible: against }, false);
  const results = await check(own.map((base, index) => ({ name: nameOf(base), base, tree: other[index] })));
  return { base: "each stack's own release", tree: `Ansible ${against}'s behaviour`, results };
}

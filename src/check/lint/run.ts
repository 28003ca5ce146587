import { VaultPasswordError } from "../../ansible/vault/errors.ts";
import { formatProblem, Gatherer, SpecwaveError } from "../../core/errors.ts";
import { countOf, someOf } from "../../core/prose.ts";
import { compareText } from "../../jinja/values/text.ts";
import type { OpenStack } from "../../plan/build.ts";
import { listTargets, type Target } from "../../plan/target.ts";
import type { ServiceCatalog } from "../../specs/build/catalog.ts";
import { FileRegister } from "../../specs/build/shared-files.ts";
import type { StackOpener } from "../offline.ts";
import { type ServiceSurvey, surveyServices } from "../survey.ts";
import { placeOf } from "../text.ts";
import { fileFaults } from "./files.ts";
import { groupConflicts } from "./group-conflicts.ts";
import { PortRegister } from "./port-clashes.ts";
import { repeatedVariables } from "./repeated-keys.ts";
import type { Finding, Observation } from "./rules.ts";
import { unknownGroups } from "./unknown-groups.ts";
import { unknownValues } from "./unknown-values.ts";

const MOST_NAMED = 3;
const MOST_NOTES = 10;

function* observeService(catalog: ServiceCatalog, survey: ServiceSurvey, ports: PortRegister): Generator<Observation> {
  for (const { isUndefined, ...problem } of survey.problems) {
    yield { ...problem, rule: isUndefined ? "undefined" : "broken", service: survey.spec.name };
  }
  if (survey.traces.size > 0) yield* ports.add(survey.spec);
  yield* fileFaults(catalog, survey);
}

type AllEstates = () => Promise<readonly ServiceCatalog[]>;

/** Those of the project's stacks that load. */
async function estatesOf(root: string, open: StackOpener): Promise<ServiceCatalog[]> {
  const estates: ServiceCatalog[] = [];
  const failures = new Gatherer();
  for (const target of listTargets(root)) {
    const stack = await failures.attemptAsync(() => open(target));
    if (stack?.services) estates.push(stack.services.catalog);
  }
  return estates;
}

async function observe({ problems, unmet, services }: OpenStack, allEstates: AllEstates): Promise<Observation[]> {
  const needs = [...problems, ...unmet].map((problem): Observation => ({ ...problem, rule: "needs" }));
  if (!services) return needs;
  const { catalog } = services;
  const found = [needs, [...groupConflicts(catalog)], [...repeatedVariables(catalog)]];
  found.push(await unknownGroups(catalog, allEstates));
  const ports = new PortRegister(catalog);
  const files = new FileRegister(catalog.specs);
  for await (const survey of surveyServices(services)) {
    const service = survey.spec.name;
    found.push([...observeService(catalog, survey, ports)]);
    found.push(
      files.add({ id: service, hosts: survey.hosts }).map((each) => ({ ...each, rule: "file-clash", service })),
    );
  }
  return found.flat();
}

async function observeStack(
  target: Target,
  open: StackOpener,
  allEstates: AllEstates,
  pull: boolean,
): Promise<Observation[]> {
  try {
    const stack = await open(target);
    return [...(await observe(stack, allEstates)), ...(await unknownValues(stack, pull))];
  } catch (error) {
    if (error instanceof VaultPasswordError || !(error instanceof SpecwaveError)) throw error;
    return error.problems.map((problem) => ({ at: { file: target.file }, ...problem, rule: "broken" }));
  }
}

interface Gathered {
  readonly first: Observation;
  readonly notes: Set<string>;
  readonly stacks: Set<string>;
  readonly services: Set<string>;
  readonly hosts: Set<string>;
}

function toFinding({ first: { rule, at, message, hint }, notes, stacks, services, hosts }: Gathered): Finding {
  return {
    rule,
    at,
    message,
    notes: [...notes],
    hint,
    stacks: [...stacks],
    services: [...services],
    hosts: [...hosts],
  };
}

const byPlace = ({ at: a }: Finding, { at: b }: Finding): number =>
  compareText(a?.file ?? "", b?.file ?? "") || (a?.line ?? 0) - (b?.line ?? 0);

/** The findings in these stacks, each once, in the order of their files and lines. */
export async function lintStacks(
  targets: readonly Target[],
  open: StackOpener,
  pullCharts = false,
): Promise<Finding[]> {
  const gathered = new Map<string, Gathered>();
  let estates: Promise<ServiceCatalog[]> | undefined;
  for (const target of targets) {
    const allEstates = (): Promise<ServiceCatalog[]> => (estates ??= estatesOf(target.root, open));
    for (const each of await observeStack(target, open, allEstates, pullCharts)) {
      const key = `${placeOf(each.at)} ${each.message}`;
      const entry = gathered.get(key) ?? {
        first: each,
        notes: new Set(),
        stacks: new Set(),
        services: new Set(),
        hosts: new Set(),
      };
      gathered.set(key, entry);
      for (const note of each.notes ?? []) entry.notes.add(note);
      entry.stacks.add(target.name);
      if (each.service !== undefined) entry.services.add(each.service);
      if (each.host !== undefined) entry.hosts.add(each.host);
    }
  }
  return [...gathered.values()].map(toFinding).sort(byPlace);
}

function formatFinding(finding: Finding): string {
  const { rule, message, notes = [], stacks, services, hosts } = finding;
  const named = Object.entries({ stack: stacks, service: services, host: hosts }).filter(
    ([, names]) => names.length > 0,
  );
  const where = named.map(([noun, names]) => `${noun}${names.length > 1 ? "s" : ""} ${someOf(names, MOST_NAMED)}`);
  return formatProblem({
    ...finding,
    message: `${message} [${rule}]`,
    notes: [...notes.slice(0, MOST_NOTES), `in ${where.join("; ")}`],
  });
}

export function formatFindings(findings: readonly Finding[], stacks: readonly string[]): string {
  const total = `${countOf(findings.length, "finding")} in ${stacks.join(", ")}`;
  return [...findings.map(formatFinding), total].join("\n\n");
}

import type { Evaluated, VariableRead } from "../../ansible/scope.ts";
import type { Data } from "../../core/data.ts";
import { type Origin, type Problem, SpecwaveError } from "../../core/errors.ts";
import { MASK, maskText, type Path } from "../../core/secret.ts";
import { didYouMean, nearest } from "../../core/suggest.ts";
import { formatPath } from "../../core/validate.ts";
import type { ServiceCatalog } from "../../specs/build/catalog.ts";
import type { OpenServices } from "../../specs/build/open.ts";
import type { Spec } from "../../specs/build/spec.ts";
import { problemsIn, surveyServices } from "../survey.ts";
import { type Definition, definitionsOf } from "./definitions.ts";
import { childrenOf, discreetName, follow, overlap, parsePath, startsWith } from "./paths.ts";

export interface Question {
  readonly variable: string;
  readonly host: string;
  /** The service whose spec is the variable `service`. */
  readonly service?: string;
}

export interface Dependency {
  readonly variable: string;
  /** Set when it is read through `hostvars`. */
  readonly host?: string;
  readonly at?: Origin;
  readonly defined: boolean;
}

export interface Explanation extends Question {
  /** Rendered, with secrets masked. Unset when `problems` says why there is none. */
  readonly value?: Data;
  readonly secret: boolean;
  readonly problems: readonly Problem[];
  readonly definitions: readonly Definition[];
  /** What the value reads, directly or through other variables. */
  readonly reads: readonly Dependency[];
  /** The services that read this host's value. */
  readonly readBy: readonly string[];
  /** The services that read the variable only for other hosts. */
  readonly readElsewhereBy: readonly string[];
  /** The services that do not render, and so may read it too. */
  readonly unknown: readonly string[];
}

function maskPaths(data: Data, secrets: readonly Path[], path: Path = []): Data {
  if (secrets.some((secret) => startsWith(path, secret))) return MASK;
  if (Array.isArray(data)) return data.map((item, index) => maskPaths(item, secrets, [...path, index]));
  if (!(data instanceof Map)) return secrets.some((secret) => startsWith(secret, path)) ? MASK : data;
  return new Map([...data].map(([key, item]) => [key, maskPaths(item, secrets, [...path, String(key)])]));
}

function shownValue({ value, secret, marked, secretPaths }: Evaluated): Data {
  if (!secret) return value;
  if (marked && marked.secrets.length > 0) return maskText(marked);
  return secretPaths.length > 0 ? maskPaths(value, secretPaths) : MASK;
}

function dependenciesOf(reads: readonly VariableRead[], own: Path, nameOf: (path: Path) => string): Dependency[] {
  const others = reads.filter(({ path, host }) => host !== undefined || !overlap(path, own));
  const named = others.map(({ path, host, at, defined }) => ({ variable: nameOf(path), host, at, defined }));
  return [...new Map(named.map((each) => [`${each.host} ${each.variable}`, each])).values()];
}

async function readersOf(
  services: OpenServices,
  path: Path,
  { host, service }: Question,
): Promise<Pick<Explanation, "readBy" | "readElsewhereBy" | "unknown">> {
  const [readBy, readElsewhereBy, unknown]: [string[], string[], string[]] = [[], [], []];
  for await (const { spec, traces, problems } of surveyServices(services)) {
    if (path[0] === "service" && spec.name !== service) continue;
    const hosts = [...traces].flatMap(([renderedOn, trace]) =>
      trace.allReads.filter((read) => overlap(read.path, path)).map((read) => read.host ?? renderedOn),
    );
    if (hosts.includes(host)) readBy.push(spec.name);
    else if (hosts.length > 0) readElsewhereBy.push(spec.name);
    else if (problems.length > 0) unknown.push(spec.name);
  }
  return { readBy, readElsewhereBy, unknown };
}

function findSpec({ specs }: ServiceCatalog, path: Path, name: string | undefined): Spec | undefined {
  const spec = specs.find((each) => each.name === name);
  if (spec || (name === undefined && path[0] !== "service")) return spec;
  if (name === undefined)
    throw new SpecwaveError({ message: "each spec has its own `service`", hint: "name one with --service" });
  const names = specs.map((each) => each.name);
  throw new SpecwaveError({ message: `this stack has no service "${name}"`, hint: didYouMean(name, names) });
}

function notDefined(catalog: ServiceCatalog, path: readonly string[], host: string, spec: Spec | undefined): Problem {
  const entries = catalog.layersOf(spec, host).map((layer) => follow(layer, path));
  const depth = Math.max(...entries.map((entry) => entry.path.length));
  const siblings = entries
    .filter((entry) => entry.path.length === depth && !entry.withinSecret)
    .flatMap((entry) => childrenOf(entry));
  const meant = nearest(
    path[depth] ?? "",
    siblings.filter((each) => !each.withinSecret).map((each) => each.path.at(-1) ?? ""),
  );
  const elsewhere = catalog.inventory.hosts.find(
    (other) => other !== host && follow(catalog.inventory.variables(other), path).path.length === path.length,
  );
  const misspelt =
    meant === undefined || depth === path.length
      ? undefined
      : `did you mean "${formatPath([...path.slice(0, depth), meant])}"?`;
  const hint = elsewhere !== undefined && depth < path.length ? `other hosts have it, such as ${elsewhere}` : misspelt;
  return { message: `${formatPath(path)} is not defined for ${host}`, hint };
}

/** Says what a variable is on one host, where that comes from, and who depends on it. */
export async function explainVariable(services: OpenServices, question: Question): Promise<Explanation> {
  const { catalog } = services;
  const { host } = question;
  const path = parsePath(question.variable);
  const spec = findSpec(catalog, path, question.service);
  const definitions = definitionsOf(catalog, path, host, spec);

  let found: (Evaluated & { reads?: readonly VariableRead[] }) | undefined;
  const problems = problemsIn(() => {
    found = catalog.scopeOf(spec, host).read(path, { trace: true });
    if (!found) throw new SpecwaveError(notDefined(catalog, path, host, spec));
  });
  const nameOf = (read: Path): string =>
    found?.secret ? discreetName(read, catalog.layersOf(spec, host)) : formatPath(read);
  return {
    ...question,
    value: found && shownValue(found),
    secret: found?.secret ?? false,
    problems,
    definitions,
    reads: dependenciesOf(found?.reads ?? [], path, nameOf),
    ...(await readersOf(services, path, question)),
  };
}

import type { VariableRead } from "../../ansible/scope.ts";
import { type Data, originAt } from "../../core/data.ts";
import type { Origin } from "../../core/errors.ts";
import { type MarkedText, maskText } from "../../core/secret.ts";
import type { PlannedFile } from "../../model/service.ts";
import type { ServiceCatalog } from "../../specs/build/catalog.ts";
import type { Spec } from "../../specs/build/spec.ts";
import type { Template, Trace } from "../render/trace.ts";
import { problemsIn, type ServiceSurvey } from "../survey.ts";
import { discreetName } from "../variables/paths.ts";
import { misreadings } from "./environment.ts";
import type { Observation } from "./rules.ts";

/** One rendered file, and what went into it. */
interface Rendering {
  readonly catalog: ServiceCatalog;
  readonly spec: Spec;
  readonly host: string;
  readonly file: PlannedFile;
  readonly trace: Trace | undefined;
}

interface Line {
  readonly text: string;
  /** With its secrets masked. */
  readonly shown: string;
}

function lineAt({ text, secrets }: MarkedText, offset: number): Line {
  const start = offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
  const next = text.indexOf("\n", offset);
  const end = next < 0 ? text.length : next;
  const inside = secrets.filter(([from, to]) => from <= end && to >= start);
  const spans = inside.map(([from, to]) => [Math.max(from, start) - start, Math.min(to, end) - start] as const);
  return { text: text.slice(start, end), shown: maskText({ text: text.slice(start, end), secrets: spans }) };
}

/** The `NAME` of `NAME=value`, unless it is secret. */
const nameOf = ({ shown }: Line): string | undefined => /^\s*(?:export\s+)?([\w.-]+)\s*=/.exec(shown)?.[1];

const subjectOf = (line: Line, { file }: Rendering): string =>
  `${nameOf(line) ?? "a line"} in ${file.role === "file" ? file.path : `the ${file.role} file`}`;

function textAt(
  container: Data | undefined,
  path: readonly string[],
  text: Data | undefined,
): Omit<Template, "name">[] {
  const at = container && originAt(container, path)?.value;
  return typeof text === "string" && at ? [{ text, at }] : [];
}

/** The texts that a file's lines may have been written in, the likeliest first. */
function sourcesOf({ catalog, spec, host, file, trace }: Rendering): Omit<Template, "name">[] {
  const field = file.role === "secrets" ? "secrets" : "environments";
  const resources = catalog
    .layersOf(spec, host)
    .findLast((layer) => layer.has("service_resources"))
    ?.get("service_resources");
  const files = spec.data.get("files");
  const contents = [...(files instanceof Map ? files.values() : [])].flatMap((each) =>
    textAt(each, ["content"], each instanceof Map ? each.get("content") : undefined),
  );
  const own = [
    ...textAt(spec.data, [field], spec.data.get(field)),
    ...[...(resources instanceof Map ? resources : [])].flatMap(([name, text]) =>
      textAt(resources, [String(name)], text),
    ),
  ];
  const mine = file.role === "file" ? contents : file.role === "unit" ? [] : own;
  return [...mine, ...(trace?.templates ?? [])];
}

/** Where a rendered line was written: the first source line that starts as it does. */
function tryLocate(line: Line, rendering: Rendering): Origin | undefined {
  const start = (/^[^=]+=/.exec(line.text)?.[0] ?? line.text).trim();
  const matches = (written: string): boolean => withoutStatements(written).startsWith(start);
  for (const { text, at } of start === "" ? [] : sourcesOf(rendering)) {
    const index = text.split("\n").findIndex(matches);
    if (index >= 0) return { file: at.file, line: (at.line ?? 1) + index };
  }
  return undefined;
}

const withoutStatements = (line: string): string => line.replace(/\{%.*?%\}/g, "").trim();

/** As `tryLocate`, and else the spec's field. */
function locate(line: Line, rendering: Rendering): Origin {
  const { spec, file } = rendering;
  const fields = {
    environment: ["environments", nameOf(line) ?? ""],
    secrets: ["secrets", nameOf(line) ?? ""],
    unit: ["exec"],
    file: ["files", file.path],
  };
  return tryLocate(line, rendering) ?? originAt(spec.data, fields[file.role])?.key ?? spec.at;
}

function* misreadLines(rendering: Rendering): Generator<Observation> {
  const { role, content } = rendering.file;
  if (role !== "environment" && role !== "secrets") return;
  let strayUntil: number | undefined;
  for (const { entry, fault, hint } of misreadings(content.text)) {
    const line = lineAt(content, entry.start);
    const isStray = nameOf(line) === undefined && entry.start > 0;
    // The lines of one unquoted value are one fault, and it lies with the line that they follow.
    const isSameFault = isStray && strayUntil === entry.start - 1;
    strayUntil = isStray ? entry.end : undefined;
    if (isSameFault) continue;
    const before = isStray && !tryLocate(line, rendering) ? lineAt(content, entry.start - 1) : undefined;
    const subject = `${before ? "the line after " : ""}${subjectOf(before ?? line, rendering)}`;
    yield { rule: "environment-line", at: locate(before ?? line, rendering), message: `${subject} ${fault}`, hint };
  }
}

function secretsAmong(reads: readonly VariableRead[], { catalog, spec, host }: Rendering): string[] {
  const isSecret = (read: VariableRead): boolean => {
    let secret = false;
    problemsIn(() => {
      secret = catalog.scopeOf(spec, read.host ?? host).read(read.path)?.secret ?? false;
    });
    return secret;
  };
  return [
    ...new Set(
      reads
        .filter((read) => read.path[0] !== "service" && isSecret(read))
        .map(({ path }) => discreetName(path, catalog.layersOf(spec, host))),
    ),
  ];
}

const SECRET_HINTS = {
  environment: "move the line to the spec's secrets",
  unit: "anyone on the host can see a unit's settings; pass the value through the spec's secrets",
  file: 'give the file a mode that others cannot read, such as "0640"',
} as const;

function* exposedSecrets(rendering: Rendering): Generator<Observation> {
  const { role, content, mode } = rendering.file;
  if (role === "secrets" || (role === "file" && Number(mode.at(-1)) < 4)) return;
  for (const [start] of content.secrets) {
    const line = lineAt(content, start);
    const variables = secretsAmong(rendering.trace?.readsBehind(line.text) ?? [], rendering);
    const message = `${subjectOf(line, rendering)} holds a secret${variables.length > 0 ? `, from ${variables.join(", ")}` : ""}`;
    yield { rule: "exposed-secret", at: locate(line, rendering), message, hint: SECRET_HINTS[role] };
  }
}

/** What is amiss in the files that a service renders. */
export function* fileFaults(catalog: ServiceCatalog, { spec, hosts, traces }: ServiceSurvey): Generator<Observation> {
  for (const { name: host, files } of hosts) {
    for (const file of files) {
      const rendering = { catalog, spec, host, file, trace: traces.get(host) };
      for (const each of [...misreadLines(rendering), ...exposedSecrets(rendering)])
        yield { ...each, service: spec.name, host };
    }
  }
}

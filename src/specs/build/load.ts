import { basename, dirname, extname } from "node:path";
import type * as z from "zod/mini";
import { markTemplateText } from "../../ansible/scope.ts";
import { type Data, type DataMap, deepMerge, originAt } from "../../core/data.ts";
import { formatOrigin, type Origin, type Problem, problemsOf } from "../../core/errors.ts";
import { displayPath, readText, resolveFrom } from "../../core/files.ts";
import { surelyFits } from "../../core/schema-fit.ts";
import { validate } from "../../core/validate.ts";
import { parseYaml } from "../../core/yaml/load.ts";
import { holdsJinja } from "./fields.ts";
import { findSpecFiles } from "./find.ts";
import { refusal, SERVICE_NAME } from "./names.ts";
import { serviceSchema, specFileSchema } from "./service-schema.ts";
import { TEXT_FIELDS } from "./service-variable.ts";
import { withoutOwnKeys } from "./settings.ts";
import { fieldAt, locate, type Spec } from "./spec.ts";

export interface SpecSources {
  readonly root: string;
  /** The stack's `services` block. */
  readonly config: DataMap;
  readonly at: Origin;
  /** What other stacks of this run have read. No file may change while it is in use. */
  readonly specFiles?: SpecFiles;
  /** Renders a `name` that holds Jinja. */
  renderName(text: string, at: Origin): string;
}

const DEEPEST_IMPORT = 100;

const tooDeep = (at: Origin | undefined): Problem => ({
  at,
  message: `spec_import goes too deep: the limit is ${DEEPEST_IMPORT} levels`,
  hint: "import the fragments side by side",
});

/** A spec or a fragment over its own fragments, as far as they could be read. */
interface Draft {
  /** The longest chain of imports beneath it. */
  readonly depth?: number;
  readonly data: DataMap;
  readonly problems: readonly Problem[];
  /** The files that it imports, at any depth. */
  readonly fragments: readonly string[];
}

/** The spec files without faults, by project root and then by path. */
export type SpecFiles = Map<string, Map<string, Draft>>;

/** Parsed files are shared by content, so each is checked once however many stacks read it. */
const checked = new WeakMap<DataMap, readonly Problem[]>();

function check(schema: z.ZodMiniType, data: Data, at: Origin): readonly Problem[] {
  let problems = data instanceof Map ? checked.get(data) : undefined;
  if (problems) return problems;
  try {
    if (!surelyFits(schema, data)) validate(schema, withoutOwnKeys(data), at);
    problems = [];
  } catch (error) {
    problems = problemsOf(error);
  }
  if (data instanceof Map) checked.set(data, problems);
  return problems;
}

/** The name in a file that does not parse, so that the failure goes to the right service. */
function guessName(text: string): DataMap {
  const name = /^service:\s*\n(?:\s*#.*\n)*( +)(?:.*\n(?:.*\n)*?\1)??name: *["']?([\w.-]+)["']?\s*(?:#.*)?$/m.exec(
    text,
  )?.[2];
  return new Map(name ? [["name", name]] : []);
}

class Drafts {
  private readonly done: Map<string, Draft>;
  private readonly lines = new Map<string, readonly string[]>();
  private readonly importing: string[] = [];

  constructor(
    private readonly root: string,
    private readonly sound = new Map<string, Draft>(),
  ) {
    this.done = new Map(sound);
  }

  readonly linesOf = (file: string): readonly string[] => {
    const lines = this.lines.get(file) ?? readText(resolveFrom(this.root, file)).split(/\r\n?|\n/);
    this.lines.set(file, lines);
    return lines;
  };

  ofFile(file: string, askedAt?: Origin): Draft {
    if (this.importing.includes(file)) {
      const cycle = [...this.importing.slice(this.importing.indexOf(file)), file].join(" -> ");
      const problem = {
        at: askedAt,
        message: `spec_import forms a cycle: ${cycle}`,
        hint: "drop one of these imports",
      };
      return { data: new Map(), problems: [problem], fragments: [] };
    }
    const known = this.done.get(file);
    if (known) return known;
    if (this.importing.length > DEEPEST_IMPORT)
      return { data: new Map(), problems: [tooDeep(askedAt)], fragments: [], depth: Number.POSITIVE_INFINITY };
    let text: string | undefined;
    this.importing.push(file);
    try {
      text = readText(resolveFrom(this.root, file), { label: file, at: askedAt });
      const draft = this.ofDocument(file, parseYaml(text, { file, strict: true }));
      this.done.set(file, draft);
      if (draft.problems.length === 0) this.sound.set(file, draft);
      return draft;
    } catch (error) {
      return { data: guessName(askedAt ? "" : (text ?? "")), problems: problemsOf(error), fragments: [] };
    } finally {
      this.importing.pop();
    }
  }

  /** `own` over the fragments that it imports from beside `file`. */
  withImports(own: DataMap, file: string, ownProblems: readonly Problem[]): Draft {
    const imports = own.get("spec_import");
    let data: DataMap = new Map();
    const problems = [...ownProblems];
    const fragments = new Set<string>();
    let depth = 0;
    for (const [index, name] of (Array.isArray(imports) ? imports : []).entries()) {
      if (typeof name !== "string") continue;
      const fragment = displayPath(this.root, resolveFrom(resolveFrom(this.root, dirname(file)), name));
      const draft =
        this.done.get(fragment) ?? this.ofFile(fragment, originAt(own, ["spec_import", index])?.value ?? { file });
      data = data.size === 0 ? draft.data : deepMerge(data, draft.data);
      problems.push(...draft.problems);
      const levels = (draft.depth ?? 0) + 1;
      depth = Math.max(depth, levels);
      if (levels === DEEPEST_IMPORT + 1) problems.push(tooDeep(originAt(own, ["spec_import", index])?.value));
      for (const each of [fragment, ...(levels > DEEPEST_IMPORT ? [] : draft.fragments)]) fragments.add(each);
    }
    return { data: deepMerge(data, own), problems: [...new Set(problems)], fragments: [...fragments], depth };
  }

  private ofDocument(file: string, document: Data): Draft {
    const problems = check(specFileSchema, document ?? new Map(), { file, line: 1 });
    const own = fieldAt(document, ["service"]);
    return this.withImports(own instanceof Map ? own : new Map(), file, problems);
  }
}

function nameOf(spec: Spec, sources: SpecSources): Pick<Spec, "name" | "problems"> {
  const written = spec.data.get("name");
  try {
    if (typeof written !== "string") return { name: spec.name, problems: [] };
    const name = holdsJinja(written) ? sources.renderName(written, locate(spec, ["name"])) : written;
    if (SERVICE_NAME.pattern.test(name)) return { name, problems: [] };
    const at = locate(spec, ["name"]);
    return { name: spec.name, problems: [{ at, message: refusal(name, SERVICE_NAME), hint: SERVICE_NAME.hint }] };
  } catch (error) {
    return { name: spec.name, problems: problemsOf(error) };
  }
}

function finish(
  draft: Draft,
  defaults: Draft,
  fallback: Pick<Spec, "name" | "at" | "linesOf">,
  sources: SpecSources,
): Spec {
  const data = deepMerge(deepMerge(new Map([["name", fallback.name]]), defaults.data), draft.data);
  for (const key of TEXT_FIELDS) if (typeof data.get(key) === "string") markTemplateText(data, key);
  const problems = [...new Set([...defaults.problems, ...draft.problems])];
  if (problems.length === 0 && !data.has("group")) {
    problems.push({
      at: fallback.at,
      message: "this spec has no group",
      hint: "add `group:` with an Ansible host pattern",
    });
  }
  const { name, at, linesOf } = fallback;
  const named = nameOf({ name, at, linesOf, data, problems }, sources);
  return { name: named.name, at, linesOf, data, problems: [...problems, ...named.problems] };
}

/** One spec for each name. A name that is taken twice fails, and says where. */
function oneEach(specs: readonly Spec[]): Spec[] {
  const byName = new Map<string, Spec>();
  for (const spec of specs) {
    const first = byName.get(spec.name);
    if (!first) {
      byName.set(spec.name, spec);
      continue;
    }
    const message = `service ${spec.name} is already defined at ${formatOrigin(locate(first, ["name"]))}`;
    const clash = { at: locate(spec, ["name"]), message, hint: "give one of them another name" };
    byName.set(spec.name, { ...first, problems: [...first.problems, ...spec.problems, clash] });
  }
  return [...byName.values()];
}

/** Every spec of a stack: files in the order of their paths, then those written in place. */
export function loadSpecs(sources: SpecSources): Spec[] {
  const { root, config, at } = sources;
  const listed = config.get("specs") ?? [];
  const entries = (Array.isArray(listed) ? listed : [listed]).map((entry, index) => ({
    entry,
    at: originAt(config, ["specs", index])?.value ?? at,
  }));
  const sound = sources.specFiles?.get(root) ?? new Map<string, Draft>();
  sources.specFiles?.set(root, sound);
  const drafts = new Drafts(root, sound);
  const written = config.get("defaults");
  const defaultsFile = originAt(config, ["defaults", "spec_import"])?.key.file ?? at.file;
  const defaults = drafts.withImports(written instanceof Map ? written : new Map(), defaultsFile, []);

  const patterns = entries.flatMap(({ entry, at }) => (typeof entry === "string" ? [{ pattern: entry, at }] : []));
  const fromFiles = findSpecFiles(root, patterns).map((file) => ({ file, draft: drafts.ofFile(file) }));
  const inPlace = entries.flatMap(({ entry, at }, index) => {
    if (!(entry instanceof Map)) return [];
    const unnamed = entry.has("name")
      ? []
      : [{ at, message: "a spec written in place needs a name", hint: "add `name:`" }];
    const file = originAt(entry, ["spec_import"])?.key.file ?? at.file;
    const draft = drafts.withImports(entry, file, [...check(serviceSchema, entry, at), ...unnamed]);
    return [
      { draft, spec: finish(draft, defaults, { name: `unnamed-${index + 1}`, at, linesOf: drafts.linesOf }, sources) },
    ];
  });
  const fragments = new Set([{ draft: defaults }, ...fromFiles, ...inPlace].flatMap(({ draft }) => draft.fragments));
  // A glob may also catch fragments.
  const specFiles = fromFiles.filter(({ file, draft }) => draft.data.has("group") || !fragments.has(file));
  const specs = specFiles.map(({ file, draft }) =>
    finish(
      draft,
      defaults,
      { name: basename(file, extname(file)), at: { file, line: 1 }, linesOf: drafts.linesOf },
      sources,
    ),
  );
  return oneEach([...specs, ...inPlace.map(({ spec }) => spec)]);
}

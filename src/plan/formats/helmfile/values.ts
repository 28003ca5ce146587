// A release's values, from what helmfile handed to Helm, with their secrets marked.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type Data, isPlainObject } from "../../../core/data.ts";
import { type Origin, SpecwaveError } from "../../../core/errors.ts";
import { decodeText, isFolder, readText } from "../../../core/files.ts";
import { rememberSecret } from "../../../core/redact.ts";
import { type MarkedJson, type Path, plainText, secret, secretText } from "../../../core/secret.ts";
import { saysSecret } from "../../../core/secret-names.ts";
import { isUnder, mapLeaves } from "../../../helm/values.ts";
import type { BuiltRelease } from "../../../releases/build/declare.ts";
import { parseHelmSet, typedAsByHelm, withSets } from "../../../releases/build/helm-sets.ts";
import { documentsIn } from "../../../releases/build/printed.ts";
import { scalarsOf } from "../../../releases/build/received.ts";
import { mergeValues, parseValues } from "../../../releases/build/values.ts";
import { hasReference, type Secrecy } from "./secrecy.ts";
import { type HelmCall, valuesOf } from "./stand-ins.ts";
import type { StateFile, StateRelease } from "./state.ts";

/** A release as `helmfile build` printed it, and as `helmfile template` handed it to Helm. */
export interface Found {
  readonly state: StateFile;
  readonly release: StateRelease;
  readonly call: HelmCall;
  readonly at: Origin;
}

/** What a release lists under `values`, before helmfile has rendered it. */
interface Sources {
  readonly texts: readonly string[];
  /** The files that Helm gets as they are. */
  readonly plain: ReadonlySet<string>;
  readonly hasReferences: boolean;
}

/** Reading the files also has a saved plan notice an edit to them. */
export function readSources(state: StateFile, release: StateRelease, secrecy: Secrecy): Sources {
  const { values = [], valuesPathPrefix = "", set, setString } = release;
  const paths = values.flatMap((each) =>
    typeof each === "string" ? resolve(state.folder, valuesPathPrefix + each) : [],
  );
  const files = paths
    .filter((path) => existsSync(path) && !isFolder(path))
    .map((path) => ({ path, text: readText(path) }));
  const texts = [...files.map(({ text }) => text), ...values.filter(isPlainObject).map((each) => JSON.stringify(each))];
  const isTemplated = files.some(({ path }) => path.endsWith(".gotmpl"));
  // A file that is remote, or named by a pattern, may hold any reference.
  const isUnknown = values.some((each) => typeof each === "string" && /::|:\/\/|[*?[]/.test(each));
  const others = JSON.stringify([set, setString, isTemplated && state.renderedvalues]);
  return {
    texts,
    plain: new Set(files.filter(({ path }) => !path.endsWith(".gotmpl")).map(({ text }) => text)),
    hasReferences: isUnknown || (isTemplated && secrecy.hasReferences) || [...texts, others].some(hasReference),
  };
}

const signature = (names: Path): string => names.filter((name) => typeof name === "string").join("\0");

/** The keys that lead to each reference, without the indexes of lists. */
function referencedPaths({ texts }: Sources): string[] {
  const scalars = texts
    .filter(hasReference)
    .flatMap(documentsIn)
    .flatMap((document) => scalarsOf(document));
  return scalars.flatMap(({ scalar, names }) => (hasReference(scalar.text) ? signature(names) : []));
}

export function withMarks(marked: MarkedJson, isSecret: (text: string, path: Path) => boolean): MarkedJson {
  const secrets = [...marked.secrets];
  mapLeaves(marked.json, (leaf, path) => {
    if (
      leaf === null ||
      isUnder(path, marked.secrets) ||
      !isSecret(typeof leaf === "boolean" ? "" : String(leaf), path)
    )
      return leaf;
    if (typeof leaf === "string") rememberSecret(leaf);
    return secrets.push(path);
  });
  return { ...marked, secrets };
}

/** Helm takes every `--set` before any `--set-string`, and the files last. */
function setsOf({ release, call, at }: Found): [string, Data][] {
  const hidden = [
    ...[...(release.set ?? []), ...(release.setString ?? [])].filter((each) => hasReference(JSON.stringify(each))),
    ...(release.env ?? []).filter(({ name, value }) => [...name.split("."), value].some(saysSecret)),
  ];
  const parse = (flag: string, type: (text: string) => Data): [string, Data][] =>
    valuesOf(call, flag).flatMap(({ value }) => parseHelmSet(value, type));
  const files = valuesOf(call, "--set-file").map(({ value, file }): [string, Data] => {
    const [path = "", name = ""] = value.split(/=(.*)/s);
    if (!file)
      throw new SpecwaveError({
        at,
        message: `release ${release.name} sets ${path} from ${name}, which cannot be read`,
      });
    const text = decodeText(file, name);
    return [path, [path, name].some(saysSecret) ? secret(text) : text];
  });
  const isHidden = (path: string): boolean => hidden.some(({ name }) => name === path.replace(/\\([,{}])/g, "$1"));
  const typed = [...parse("--set", typedAsByHelm), ...parse("--set-string", (text) => text)];
  return [...typed.map(([path, value]): [string, Data] => [path, isHidden(path) ? secret(value) : value]), ...files];
}

export function valuesFor(found: Found, secrecy: Secrecy): Pick<BuiltRelease, "values" | "integers" | "valueFiles"> {
  const { release, call, at } = found;
  const sources = readSources(found.state, release, secrecy);
  const texts = valuesOf(call, "--values").map(({ file }) => decodeText(file ?? Buffer.alloc(0), at.file));
  // The decrypted files come last. One that holds a reference is no longer the text that was decrypted.
  const firstSecret = texts.length - (release.secrets?.length ?? 0);
  const documents = texts.flatMap((text, index) => {
    const isSecret = secrecy.isDecrypted(text) || (index >= firstSecret && !sources.plain.has(text));
    const file = `the values of ${release.name} in ${at.file}, number ${index + 1}`;
    return parseValues({
      file,
      content: isSecret ? secretText(text) : plainText(text),
      rendered: !sources.plain.has(text),
    });
  });
  const merged = withSets({ values: mergeValues(documents), integers: [] }, setsOf(found), at);

  const written = new Set(
    [...sources.plain]
      .filter((text) => !hasReference(text))
      .flatMap(documentsIn)
      .flatMap((document) => scalarsOf(document))
      .map(({ scalar, names }) => `${signature(names)}\0\0${scalar.text}`),
  );
  const referenced = referencedPaths(sources);
  const values = withMarks(merged.values, (text, path) => {
    const keys = signature(path);
    if (referenced.some((each) => `${keys}\0`.startsWith(`${each}\0`))) return true;
    if (text === "" || written.has(`${keys}\0\0${text}`)) return false;
    const isReceived = path.some((key) => saysSecret(String(key))) && secrecy.isFromEnvironment(text);
    // A password from a store may be a word that the project's files have too.
    const mayBeFetched = (sources.hasReferences || secrecy.fetches) && saysSecret(String(path.at(-1)));
    return isReceived || mayBeFetched || secrecy.isSecret(text, sources.hasReferences);
  });
  // The files as helmfile rendered them may have a secret even in a comment, so only the result is kept.
  const content =
    values.secrets.length > 0
      ? secretText(JSON.stringify(values.json))
      : plainText(`${JSON.stringify(values.json, null, 2)}\n`);
  return { values, integers: merged.integers, valueFiles: [{ name: "helmfile.json", content }] };
}

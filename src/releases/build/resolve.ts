import { type Problem, problemsOf, SpecwaveError, throwIfAny } from "../../core/errors.ts";
import { decodeText } from "../../core/files.ts";
import { log } from "../../core/log.ts";
import { type MarkedJson, plainText, secretText } from "../../core/secret.ts";
import { describeUrl } from "../../gotemplate/datasources/address.ts";
import { type Content, MissingError } from "../../gotemplate/datasources/content.ts";
import type { Rendering } from "../../gotemplate/render.ts";
import type { PlannedSource } from "../../model/release.ts";
import { SourceCache } from "../../sources/cache.ts";
import { isTemplate, mayBeEncrypted, openSource, type SourceOptions } from "../../sources/open.ts";
import { renderManifest } from "../../sources/template.ts";
import { type NamedSource, nameSources, type SourceRef } from "./names.ts";
import { secretKeys } from "./printed.ts";
import { withReceivedSecrets } from "./received.ts";
import { mergeValues, parseValues, type Values, type ValuesFile } from "./values.ts";

export type { SourceRef };

export interface SourcesRequest extends SourceOptions {
  /** The release's identity, for errors. */
  readonly release: string;
  readonly stores: readonly SourceRef[];
  readonly values: readonly SourceRef[];
}

export interface ResolvedSources {
  readonly stores: PlannedSource[];
  readonly valueFiles: PlannedSource[];
  /** `valueFiles` merged. */
  readonly values: MarkedJson;
}

/** Reads, decrypts and renders a release's stores and then its values, in order. Each template sees those before it. */
export async function resolveSources({ release, stores, values, ...rest }: SourcesRequest): Promise<ResolvedSources> {
  const options = { ...rest, cache: rest.cache ?? new SourceCache() };
  const sources = [...nameSources(release, "stores", stores), ...nameSources(release, "values", values)];
  const planned: Record<NamedSource["list"], PlannedSource[]> = { stores: [], values: [] };
  const earlier = new Map<string, Content>();
  const parsed: Values[] = [];
  const problems: Problem[] = [];
  // Only rendering depends on the order, so every fetch starts now. Each failure is met in its turn below.
  for (const { src, inline } of sources) if (!inline) openSource(src, options).catch(() => {});

  for (const source of sources) {
    const { list, name, src } = source;
    try {
      // A template may need a source that failed, and would only report that again.
      if (problems.length > 0 && isTemplate(src)) continue;
      const resolved = await tryResolve(source, release, earlier, options);
      earlier.set(`${list}/${name}`, {
        bytes: Buffer.from(resolved?.content.text ?? ""),
        secret: Boolean(resolved?.content.secrets.length),
        hasSecretKeys: resolved?.readable !== undefined,
        isFromEnvironment: resolved?.isFromEnvironment,
      });
      if (!resolved) continue;
      planned[list].push({ name, content: resolved.content });
      if (list === "values")
        parsed.push(...parseValues({ ...resolved, file: describeUrl(src), rendered: isTemplate(src) }));
    } catch (error) {
      problems.push(
        ...problemsOf(error).map((problem) => ({
          ...problem,
          at: problem.at ?? source.at,
          message: `${release}: ${problem.message}`,
        })),
      );
    }
  }
  if (problems.length > 0) throw new SpecwaveError(problems);
  return { stores: planned.stores, valueFiles: planned.values, values: mergeValues(parsed) };
}

interface Resolved extends Pick<ValuesFile, "content" | "readable"> {
  readonly isFromEnvironment: boolean;
}

/** `undefined` for an optional source that does not exist. */
async function tryResolve(
  { src, inline, optional, list }: NamedSource,
  release: string,
  datasources: ReadonlyMap<string, Content>,
  options: SourceOptions,
): Promise<Resolved | undefined> {
  if (inline) return { content: inline, isFromEnvironment: false };
  const file = describeUrl(src);
  const content = await openSource(src, options).catch((error: unknown) => {
    if (!optional || !(error instanceof MissingError)) throw error;
    log.warn(`${release}: skipped the optional source ${file}, which does not exist`);
  });
  if (!content) return undefined;
  if (content.isFolder) throw new SpecwaveError({ message: `${file} is a folder`, hint: "list the files in it" });
  const text = decodeText(content.bytes, file);
  const { secret, hasSecretKeys, isFromEnvironment = false } = content;
  if (!isTemplate(src)) {
    const marked = secret ? secretText(text) : plainText(text);
    const received = withReceivedSecrets(marked, isFromEnvironment ? [[0, text.length]] : []);
    return { content: received, readable: hasSecretKeys ? "" : undefined, isFromEnvironment };
  }
  const rendering = await renderManifest(text, { ...options, file, secret, datasources });
  if (list === "values") await checkOutput(rendering, file);
  const template = secret ? "" : text;
  return {
    content: withReceivedSecrets(rendering.content, rendering.printedEnvironment),
    readable: hasSecretKeys || rendering.hasSecretKeys ? template : undefined,
    isFromEnvironment: rendering.printedEnvironment.length > 0,
  };
}

async function checkOutput({ content: { text }, printedSecrets }: Rendering, file: string): Promise<void> {
  if (mayBeEncrypted(text)) await refuseCiphertext(text, file);
  const problems = secretKeys({ text, secrets: printedSecrets }, (line) => ({ file, line }));
  throwIfAny(problems.map((problem) => ({ ...problem, notes: ["the line is that of the template's output"] })));
}

async function refuseCiphertext(text: string, file: string): Promise<void> {
  const { tryDetectFormat } = await import("../../sources/sops/decrypt.ts");
  if (!tryDetectFormat(Buffer.from(text), file)) return;
  const hint = "list the encrypted file as a store, and read it with `include` or `ds` rather than `file.Read`";
  throw new SpecwaveError({ at: { file }, message: "this template's output is an encrypted sops file", hint });
}

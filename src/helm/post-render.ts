// Changes what a chart rendered before Helm goes on with it. Helm 4 takes only a plugin for that.
import { dump } from "js-yaml";
import { exec, shellQuote } from "../core/exec.ts";
import { type KubeObject, objectKey, parseObjects } from "../kube/manifest.ts";
import { HelmError } from "../model/helm-error.ts";
import type { PlannedRelease } from "../model/release.ts";
import { applyPatches } from "./patches.ts";
import { withPlugin } from "./plugin.ts";
import { maskerOf } from "./quoted-secrets.ts";
import { mapLeaves } from "./values.ts";

export interface PostRendering {
  readonly release: Pick<PlannedRelease, "patches" | "postRenderer">;
  readonly root: string;
  readonly namespace: string;
  /** Comes last, and gives the very objects that it does not change. */
  readonly edit?: (objects: readonly KubeObject[]) => KubeObject[];
  readonly signal?: AbortSignal;
}

function toYaml(object: KubeObject, namespace: string): string {
  mapLeaves(object, (leaf, path) => {
    if (!Number.isInteger(leaf) || Number.isSafeInteger(leaf)) return leaf;
    throw new HelmError(`${objectKey(object, namespace)} cannot be changed, as its ${path.join(".")} is past 2^53`);
  });
  // Go reads more words and numbers as something other than text than YAML 1.2 does.
  return dump(object, { lineWidth: -1, noRefs: true, forceQuotes: true, quoteStyle: "double" });
}

/** A document that nothing changes keeps its bytes. */
function editDocuments(
  manifest: string,
  namespace: string,
  edit: (objects: readonly KubeObject[]) => (KubeObject | undefined)[],
): string {
  const documents = manifest.split(/^---[ \t]*\r?\n/m).map((source) => ({ source, objects: parseObjects(source) }));
  const edited = edit(documents.flatMap(({ objects }) => objects));
  const texts = documents.flatMap(({ source, objects }) => {
    const own = edited.splice(0, objects.length);
    if (own.every((object, index) => object === objects[index])) return source;
    return own.flatMap((object) => (object ? toYaml(withoutMadeUpName(object), namespace) : []));
  });
  // Helm takes an empty answer for a fault, even when a patch has deleted the only object.
  return texts.join("---\n") || "# nothing\n";
}

/** `parseObjects` names an object after its `generateName`. */
function withoutMadeUpName(object: KubeObject): KubeObject {
  const { name, ...metadata } = object.metadata;
  return name === metadata.generateName ? ({ ...object, metadata } as KubeObject) : object;
}

async function runCommand(command: readonly string[], input: string, job: PostRendering): Promise<string> {
  const [program = "", ...args] = command;
  const { code, stdout, stderr } = await exec(program, args, { cwd: job.root, input, signal: job.signal });
  const name = `the postRenderer ${command.map(shellQuote).join(" ")}`;
  if (code !== 0)
    throw new HelmError(`${name} failed with exit code ${code}: ${maskerOf(parseObjects(input))(stderr.trim())}`);
  // Deploying that would delete every object of the release.
  if (parseObjects(stdout).length === 0 && parseObjects(input).length > 0)
    throw new HelmError(`${name} printed no object`);
  return stdout;
}

async function transform(manifest: string, job: PostRendering): Promise<string> {
  const { release, namespace, edit } = job;
  const { patches, postRenderer } = release;
  let result = manifest;
  if (patches) result = editDocuments(result, namespace, (objects) => applyPatches(objects, patches, namespace));
  if (postRenderer) result = await runCommand(postRenderer, result, job);
  return edit ? editDocuments(result, namespace, edit) : result || "# nothing\n";
}

/** Gives `work` the flags and the variables that have Helm use the post-renderer, if there is anything to do. */
export function withPostRenderer<Result>(
  job: PostRendering,
  work: (flags: readonly string[], env: Record<string, string | undefined>) => Promise<Result>,
): Promise<Result> {
  if (!job.release.patches && !job.release.postRenderer && !job.edit) return work([], {});
  const answer = (manifest: string): Promise<string> => transform(manifest, job);
  return withPlugin({ name: "specwave", type: "postrenderer/v1", version: "1.0.0", answer }, (env) =>
    work(["--post-renderer=specwave"], env),
  );
}

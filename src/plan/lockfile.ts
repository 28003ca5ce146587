// `specwave.lock`: the version and the digest of each chart that comes from elsewhere.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { dump } from "js-yaml";
import * as z from "zod/mini";
import { type Origin, SpecwaveError } from "../core/errors.ts";
import { readText, writeAtomically } from "../core/files.ts";
import { validate } from "../core/validate.ts";
import { parseYaml } from "../core/yaml/load.ts";
import type { RemoteChart } from "../model/release.ts";

export const LOCKFILE = "specwave.lock";

const entrySchema = z.strictObject({
  /** The chart's address. One in git has its ref. */
  chart: z.string(),
  /** The version or range that a stack asks for. */
  wanted: z.optional(z.string()),
  /** For a chart in git, the commit. helmfile does not tell that, so for its charts it is the start of the digest. */
  version: z.string(),
  digest: z.string().check(z.regex(/^sha256:[\da-f]{64}$/, "this is not a digest\nrun `specwave lock` again")),
});
const lockSchema = z.strictObject({
  format: z.string().check(z.regex(/^1$/, "this specwave reads format 1\nupgrade specwave")),
  charts: z.array(entrySchema),
});

export type LockEntry = z.output<typeof entrySchema>;
export type Wanted = Pick<LockEntry, "chart" | "wanted">;

export function wantedOf({ source, name, version, repository }: RemoteChart): Wanted {
  return { chart: source === "oci" ? name : `${repository?.url}/${name}`, ...(version && { wanted: version }) };
}

export const describeWanted = ({ chart, wanted }: Wanted): string => [chart, wanted].join(" ").trim();

export const findEntry = (entries: readonly LockEntry[], wanted: Wanted): LockEntry | undefined =>
  entries.find((entry) => describeWanted(entry) === describeWanted(wanted));

export function tryReadLock(root: string): LockEntry[] | undefined {
  if (!existsSync(join(root, LOCKFILE))) return undefined;
  const file = LOCKFILE;
  // Every scalar stays text, so that a version such as 1.10 is as it was written.
  const data = parseYaml(readText(join(root, file), { label: file }), {
    file,
    strict: true,
    resolvePlain: (text) => text,
  });
  return validate(lockSchema, data, { file }).charts;
}

export function writeLock(root: string, entries: readonly LockEntry[]): void {
  const charts = entries.toSorted((a, b) => (describeWanted(a) < describeWanted(b) ? -1 : 1));
  writeAtomically(
    join(root, LOCKFILE),
    `# Written by \`specwave lock\`. Commit it.\n${dump({ format: 1, charts }, { lineWidth: -1 })}`,
  );
}

export function refuseUnlocked(wanted: Wanted, at: Origin): never {
  throw new SpecwaveError({
    at,
    message: `${LOCKFILE} does not have ${describeWanted(wanted)}`,
    hint: "run `specwave lock`, and commit the file",
  });
}

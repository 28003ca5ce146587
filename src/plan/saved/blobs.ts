// A saved plan carries its artifacts and binary files, so that it can be applied where the project is not.
import { constants, copyFileSync, existsSync, mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { SpecwaveError } from "../../core/errors.ts";
import { causeOf } from "../../core/files.ts";
import { sha256OfFile } from "../../core/hash.ts";
import type { Plan } from "../../model/plan.ts";
import { blobInPlan } from "../../model/service.ts";

/** The SHA-256 of each, by its file. */
function blobsOf({ units }: Plan): Map<string, string> {
  const hosts = units.flatMap((unit) => (unit.kind === "service" ? unit.hosts : []));
  const sources = hosts.flatMap(({ sources = {} }) => Object.entries(sources));
  return new Map(sources.flatMap(([sha256, source]) => ("file" in source ? [[source.file, sha256] as const] : [])));
}

export function copyBlobs(plan: Plan, root: string, folder: string): void {
  for (const [sha256, file] of new Map([...blobsOf(plan)].map(([file, sha256]) => [sha256, file]))) {
    const copy = join(folder, blobInPlan(sha256));
    try {
      mkdirSync(dirname(copy), { recursive: true });
      copyFileSync(resolve(root, file), copy, constants.COPYFILE_FICLONE);
    } catch (error) {
      throw new SpecwaveError(`cannot copy ${file} into the plan: ${causeOf(error)}`);
    }
  }
}

/** The files that are present under `root`, and are not what the plan carries. */
export function changedBlobs(plan: Plan, root: string): string[] {
  const isChanged = (path: string, sha256: string): boolean => existsSync(path) && sha256OfFile(path) !== sha256;
  return [...blobsOf(plan)].filter(([file, sha256]) => isChanged(resolve(root, file), sha256)).map(([file]) => file);
}

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

export function tryFindProjectFile(folder: string): string | undefined {
  return ["Pulumi.yaml", "Pulumi.yml"].map((name) => join(folder, name)).find((path) => existsSync(path));
}

/** Pulumi runs a program and its plugins in the folder of `main`. Paths in a stack are from Pulumi.yaml's. */
export function findProgramRoot(cwd: string): string {
  for (let folder = cwd; folder !== dirname(folder); folder = dirname(folder)) {
    if (tryFindProjectFile(folder)) return folder;
  }
  return cwd;
}

/** A stack's own name. `-s` may also give its organization and project, as in `acme/shop/prod`. */
export const stackNameOf = (fullName: string): string => fullName.slice(fullName.lastIndexOf("/") + 1);

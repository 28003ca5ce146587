import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder of this copy of specwave, whether it runs from source or from a bundle. */
export function packageRoot(): string {
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, "bin", "specwave.js")) && folder !== dirname(folder)) folder = dirname(folder);
  return folder;
}

/** A file of the package's templates/ folder. */
export const readTemplate = (name: string): string => readFileSync(join(packageRoot(), "templates", name), "utf8");

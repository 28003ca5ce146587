import type { PlannedDirectory } from "../model/service.ts";
import type { Permissions } from "./files.ts";
import { report, type Script, sh } from "./script.ts";

export function reportDirectories(paths: readonly string[]): Script {
  if (paths.length === 0) return sh`true`;
  // With a final slash, a path that is no directory is not found.
  const stat = sh`stat --printf '%04a:%U:%G:%n\0' -- ${paths.map((path) => `${path}/`)} 2>/dev/null || true`;
  return report("directories", stat);
}

/** Gives those that exist, by their paths. */
export function directoriesIn(answers: ReadonlyMap<string, Buffer>): Map<string, Permissions> {
  const rows = String(answers.get("directories") ?? "").matchAll(/(\d+):([^:]*):([^:]*):([^\0]*)\/\0/g);
  return new Map([...rows].map(([, mode = "", owner = "", group = "", path = ""]) => [path, { mode, owner, group }]));
}

/**
 * Creates a directory, and sets the owner and mode of it alone. A link on the way is followed only if root made it:
 * whoever owns the parent could otherwise have any directory of the host handed to them.
 */
export function makeDirectory({ path, mode, owner, group }: PlannedDirectory): Script {
  const steps = path.split("/").slice(1);
  const ancestors = steps.map((_, index) => `/${steps.slice(0, index + 1).join("/")}`);
  // Without the fifth digit, chmod leaves a directory's setgid bit as it is.
  return sh`for step in ${ancestors}; do
      [ ! -L "$step" ] || [ "$(stat -c %u -- "$step")" = 0 ] || { echo "$step is a link that root did not make"; exit 1; }
    done
    mkdir -p -m 700 -- ${path}
    chown -- ${`${owner}:${group}`} ${`${path}/`}
    chmod -- ${`0${mode}`} ${`${path}/`}`;
}

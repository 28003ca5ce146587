import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { SpecwaveError } from "../../src/core/errors.ts";
import { tryFindProgram } from "../../src/core/exec.ts";

/** Each package is installed in a folder of its own under here. `bin` links to the programs that go on PATH. */
export const TOOLS =
  process.env.SPECWAVE_TEST_TOOLS || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "specwave", "tools");

/** Distribution packages that are unpacked but not installed: a throwaway host lays them over its root. */
export const HOST_EXTRAS = join(TOOLS, "host-extras");

/** Whether a throwaway host will have this file, with or without a merged /usr. */
export function isOnTestHost(path: string): boolean {
  return ["/", "/usr", HOST_EXTRAS, join(HOST_EXTRAS, "usr")].some((root) => existsSync(join(root, path)));
}

/** The installed tools come first: one is installed only where PATH has none, or an unfit version. */
export function toolPath(): string {
  return [join(TOOLS, "bin"), process.env.PATH, "/usr/sbin", "/sbin"].join(delimiter);
}

/** `name` is a program, or `package/program` for one that comes in several versions: `ansible-2.16/ansible-vault`. */
export function tryFindTool(name: string): string | undefined {
  const [first = "", program] = name.split("/");
  return program ? tryFindProgram(program, join(TOOLS, first, "bin")) : tryFindProgram(first, toolPath());
}

export function findTool(name: string): string {
  const path = tryFindTool(name);
  if (path === undefined) throw new SpecwaveError({ message: `${name} not found`, hint: "`npm test` installs it" });
  return path;
}

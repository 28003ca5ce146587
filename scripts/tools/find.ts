import { delimiter, join } from "node:path";
import { SpecwaveError } from "../../src/core/errors.ts";
import { tryFindProgram } from "../../src/core/exec.ts";
import { packageRoot } from "../../src/core/install.ts";

/** Each package is installed in a folder of its own under here. `bin` links to the programs that go on PATH. */
export const TOOLS = join(packageRoot(), ".tools");

/** PATH, then the installed tools. */
export function toolPath(): string {
  return [process.env.PATH, join(TOOLS, "bin"), "/usr/sbin", "/sbin"].join(delimiter);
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

import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { messageOf, SpecwaveError } from "../../src/core/errors.ts";
import { exec, tryFindProgram } from "../../src/core/exec.ts";
import { log } from "../../src/core/log.ts";
import { CATALOG, type ToolName, type ToolPackage } from "./catalog.ts";
import { download } from "./download.ts";
import { findTool, TOOLS, tryFindTool } from "./find.ts";
import { runStep } from "./run.ts";

async function isPresent({ programs, version }: ToolPackage): Promise<boolean> {
  if (!programs.every(tryFindTool)) return false;
  if (!version || !programs[0]) return true;
  const env = { PULUMI_HOME: join(TOOLS, "pulumi-home"), PULUMI_SKIP_UPDATE_CHECK: "true" };
  return version.pattern.test((await exec(findTool(programs[0]), version.args, { env })).stdout);
}

/** Puts a package's programs on the tools' PATH. */
export function linkPrograms(name: string, programs: readonly string[]): void {
  mkdirSync(join(TOOLS, "bin"), { recursive: true });
  for (const program of programs.filter((each) => !each.includes("/"))) {
    const link = join(TOOLS, "bin", program);
    rmSync(link, { force: true });
    symlinkSync(join("..", name, "bin", program), link);
  }
}

async function install(name: ToolName, { programs, conda, downloads }: ToolPackage): Promise<void> {
  const folder = join(TOOLS, name);
  const manager = ["micromamba", "mamba", "conda"].find((program) => tryFindProgram(program));
  if (!manager && !downloads) throw new SpecwaveError("it needs micromamba, mamba or conda");
  log.info(`installing ${name} into ${TOOLS}, ${manager ? `with ${manager}` : "from its release page"}`);
  rmSync(folder, { recursive: true, force: true });
  try {
    if (manager)
      await runStep(manager, [
        "create",
        "-q",
        "-y",
        "-p",
        folder,
        "--override-channels",
        "-c",
        "conda-forge",
        ...conda,
      ]);
    else for (const each of downloads ?? []) await download(each, folder);
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
  linkPrograms(name, programs);
}

/** Finds each tool on PATH, else installs it into the cache folder. Gives those that cannot be had, having said why. */
export async function ensureTools(names: readonly ToolName[]): Promise<ToolName[]> {
  const missing: ToolName[] = [];
  for (const name of names) {
    try {
      if (!(await isPresent(CATALOG[name]))) await install(name, CATALOG[name]);
    } catch (error) {
      log.warn(`cannot install ${name}: ${messageOf(error)}`);
      missing.push(name);
    }
  }
  return missing;
}

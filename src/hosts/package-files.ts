// A `.deb` or an `.rpm` that lies on the host. Two builds may share a version, so a mark says which one is installed.
import { posix } from "node:path";
import { MANAGERS } from "./package-managers.ts";
import { exclusively, report, type Script, sh } from "./script.ts";

export interface PackageFile {
  readonly name: string;
  readonly version: string;
  /** The version of that package that the host has. */
  readonly installed: string | undefined;
  readonly isInstalled: boolean;
}

const managerOf = (path: string): (typeof MANAGERS)["apt"] => (path.endsWith(".deb") ? MANAGERS.apt : MANAGERS.dnf);
const markOf = (path: string): string => `${posix.dirname(path)}/installed`;

/** Fails unless the host's package manager can read the file. */
export function checkPackageFile(path: string): Script {
  return sh`{ ${managerOf(path).describeFile(path)}; } >/dev/null ||
    { echo ${`this host cannot read it as a ${posix.extname(path)} package`}; exit 1; }`;
}

export function reportPackageFile(path: string): Script {
  const { describeFile, version } = managerOf(path);
  const print = sh`echo "$about"
    echo "$(cat ${markOf(path)} 2>/dev/null)"
    { ${version(sh`"$(echo "$about" | head -n 1)"`)}; } 2>/dev/null || true`;
  return sh`if about=$({ ${describeFile(path)}; } 2>/dev/null); then ${report(`package-file:${path}`, print)}; fi`;
}

/** It gives nothing if the file is not there. */
export function packageFileIn(answers: ReadonlyMap<string, Buffer>, path: string): PackageFile | undefined {
  const [name, version = "", mark, installed] = answers.get(`package-file:${path}`)?.toString().split("\n") ?? [];
  if (!name) return undefined;
  return {
    name,
    version,
    installed: installed || undefined,
    isInstalled: installed === version && mark === posix.basename(path),
  };
}

export function installPackageFile(path: string): Script {
  const script = sh`rm -f ${markOf(path)}
    ${managerOf(path).installFile(path)}
    echo ${posix.basename(path)} >${markOf(path)}`;
  return exclusively("packages", script);
}

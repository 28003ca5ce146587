import type { PlannedPackage } from "../model/service.ts";
import { type Script, sh } from "./script.ts";

interface Manager {
  /** Prints the installed version, or nothing. */
  version(name: string | Script): Script;
  /** Prints the version that an upgrade would bring, or nothing. */
  candidate(name: string): Script;
  readonly updateLists: Script;
  /** Prints a line for each hold, and fails where there can be none. */
  readonly listHolds: Script;
  heldName(line: string): string | undefined;
  install(packages: readonly PlannedPackage[]): Script;
  /** Prints the name of a package file, and its version, on a line each. */
  describeFile(path: string): Script;
  /** Installs a package file, also over the same version. */
  installFile(path: string): Script;
  hold(names: readonly string[]): Script;
  release(names: readonly string[]): Script;
}

const LOCK_WAIT_SECONDS = 600;
const APT_GET = sh`DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get -qq \
  -o DPkg::Lock::Timeout=${LOCK_WAIT_SECONDS}`;
const DPKG_STATUS = "${db:Status-Status} ${Version}\\n";

/** Unlike apt-get, neither dpkg nor apt-mark waits for the lock, which unattended upgrades may have. */
function select(names: readonly string[], selection: "hold" | "install"): Script {
  const lines = names.map((name) => `${name} ${selection}`);
  return sh`waited=0
    until said=$(printf '%s\n' ${lines} | LC_ALL=C dpkg --set-selections 2>&1); do
      case $said in *locked*) waited=$((waited + 1)) ;; *) waited=${LOCK_WAIT_SECONDS} ;; esac
      [ $waited -lt ${LOCK_WAIT_SECONDS} ] || { echo "$said"; exit 1; }
      sleep 1
    done`;
}

function aptInstall(what: Script): Script {
  const install = sh`${APT_GET} -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confold -o APT::Cmd::Pattern-Only=true \
    --no-remove --allow-downgrades --allow-change-held-packages install ${what}`;
  // The usual causes of a failure are stale lists and an earlier dpkg that was cut short.
  return sh`${install} >/dev/null 2>&1 || {
    ${apt.updateLists} || true
    [ -z "$(ls /var/lib/dpkg/updates)" ] || DEBIAN_FRONTEND=noninteractive dpkg --force-confold --configure -a || true
    ${install}
  }`;
}

const apt: Manager = {
  version: (name) => sh`dpkg-query -W -f ${DPKG_STATUS} -- ${name} | sed -n 's/^installed //p'`,
  candidate: (name) => sh`LC_ALL=C apt-cache policy -- ${name} | sed -n 's/^  Candidate: \([0-9]\)/\1/p'`,
  updateLists: sh`${APT_GET} update`,
  listHolds: sh`dpkg --get-selections | sed -n 's/[[:space:]]\{1,\}hold$//p'`,
  heldName: (line) => line.split(":")[0],
  install: (packages) =>
    aptInstall(sh`-- ${packages.map(({ name, version }) => (version ? `${name}=${version}` : name))}`),
  describeFile: (path) => sh`dpkg-deb --show --showformat ${"${Package}\\n${Version}\\n"} -- ${path}`,
  installFile: (path) => aptInstall(sh`--reinstall -- ${path}`),
  hold: (names) => select(names, "hold"),
  release: (names) => select(names, "install"),
};

const dnf: Manager = {
  version: (name) => sh`rpm -q --qf '%{evr}\n' -- ${name} | grep '^[0-9]'`,
  candidate: (name) => sh`dnf -q --disableplugin=versionlock repoquery --latest-limit 1 --qf '%{evr}\n' \
    $(rpm -q --quiet -- ${name} && echo --upgrades) ${name} | grep '^[0-9]'`,
  updateLists: sh`dnf -q -y makecache --refresh`,
  listHolds: sh`if command -v dnf5 >/dev/null; then sed -n 's/^name = "\(.*\)"/\1/p' /etc/dnf/versionlock.toml || true
    else cat /etc/dnf/plugins/versionlock.list; fi`,
  heldName: (line) => line.replace(/-\d+:.*/, ""),
  install(packages) {
    const install = sh`dnf -q -y install ${packages.map(({ name, version }) => (version ? `${name}-${version}` : name))}`;
    return sh`${install} >/dev/null 2>&1 || ${install} --refresh`;
  },
  describeFile: (path) => sh`rpm -q -p --nosignature --qf '%{name}\n%{evr}\n' -- ${path}`,
  installFile: (
    path,
  ) => sh`if rpm -q --quiet -- "$(rpm -q -p --nosignature -- ${path})"; then dnf -q -y reinstall ${path}
    else dnf -q -y install ${path}; fi`,
  hold: (names) => sh`dnf -q versionlock add ${names}`,
  release: (names) => sh`dnf -q versionlock delete ${names}`,
};

export const MANAGERS = { apt, dnf };

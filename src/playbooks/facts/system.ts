import { sh } from "../../hosts/script.ts";
import { linesOf } from "../module/shell.ts";
import { assignmentsIn, type Collector, type Facts } from "./collector.ts";

const DATE_FORMATS = {
  ...{
    year: "%Y",
    month: "%m",
    weekday: "%A",
    weekday_number: "%w",
    weeknumber: "%W",
    day: "%d",
    hour: "%H",
    minute: "%M",
  },
  ...{ second: "%S", epoch: "%s", epoch_int: "%s", date: "%F", time: "%T", tz: "%Z", tz_offset: "%z" },
  ...{ iso8601_basic: "%Y%m%dT%H%M%S%6N", iso8601_basic_short: "%Y%m%dT%H%M%S" },
};

function dateFacts(text: string): Facts {
  const values = text.split("\n");
  const fields = Object.fromEntries(Object.keys(DATE_FORMATS).map((name, index) => [name, values[index] ?? ""]));
  const utc = new Date(Number(fields.epoch) * 1000 || 0).toISOString().slice(0, 19);
  return {
    ...fields,
    tz_dst: fields.tz,
    iso8601: `${utc}Z`,
    iso8601_micro: `${utc}.${fields.iso8601_basic?.slice(-6)}Z`,
  };
}

function dnsFacts(text: string): Facts {
  const rows = linesOf(text).map((line) => line.trim().split(/\s+/));
  const all = (key: string): string[] | undefined =>
    rows.some(([first]) => first === key) ? rows.flatMap(([first, ...rest]) => (first === key ? rest : [])) : undefined;
  const options = all("options")?.map((option) => [option.split(":")[0], option.split(":")[1] ?? true]);
  return {
    nameservers: all("nameserver"),
    search: all("search"),
    domain: all("domain")?.[0],
    options: options && Object.fromEntries(options),
  };
}

/** The interpreter that Ansible would use, if the host has one. */
function pythonFacts(text: string): Facts {
  const [, executable, ...parts] = /^(.*)\nPython (\d+)\.(\d+)\.(\d+)/.exec(text) ?? [];
  const [major, minor, micro] = parts.map(Number);
  if (executable === undefined) return {};
  const version = { major, minor, micro, releaselevel: "final", serial: 0 };
  return {
    python_version: parts.join("."),
    python: { executable, version, version_info: Object.values(version), type: "cpython", has_sslcontext: true },
  };
}

function selinuxFacts(text: string): Facts {
  const { SELINUX: configured = "unknown", SELINUXTYPE: type = "unknown" } = assignmentsIn(text);
  return /^[01]/.test(text)
    ? { status: "enabled", mode: text[0] === "1" ? "enforcing" : "permissive", config_mode: configured, type }
    : { status: "disabled" };
}

const pairsOf = (entries: readonly string[]): [string, string | true][] =>
  entries
    .filter(Boolean)
    .map((entry) =>
      entry.includes("=") ? [entry.slice(0, entry.indexOf("=")), entry.slice(entry.indexOf("=") + 1)] : [entry, true],
    );

function repeatsAsLists(pairs: readonly [string, string | true][]): Facts {
  const valuesOf = (key: string): unknown[] => pairs.filter(([name]) => name === key).map(([, value]) => value);
  return Object.fromEntries(pairs.map(([key, value]) => [key, valuesOf(key).length > 1 ? valuesOf(key) : value]));
}

export const system: Collector = {
  questions: ({ seconds }) => ({
    uname: sh`uname -s -n -r -m; uname -v`,
    fqdn: sh`timeout ${seconds} getent hosts "$(uname -n)"`,
    user: sh`getent passwd "$(id -u)" || echo "$LOGNAME::$(id -u):$(id -g)::$HOME:$SHELL"`,
    bits: sh`getconf LONG_BIT`,
    date: sh`date ${`+${Object.values(DATE_FORMATS).join("%n")}`}`,
    init: sh`if [ -d /run/systemd/system ]; then echo systemd; elif [ -x /sbin/openrc ]; then echo openrc; elif [ -d /etc/init.d ]; then echo sysvinit; fi`,
    systemd: sh`[ ! -d /run/systemd/system ] || systemctl --version`,
    python: sh`if [ -x /usr/bin/python3 ]; then echo /usr/bin/python3; /usr/bin/python3 -V; fi`,
    selinux: sh`[ ! -e /sys/fs/selinux/enforce ] || show /sys/fs/selinux/enforce /etc/selinux/config`,
    apparmor: sh`[ ! -e /sys/kernel/security/apparmor ] || echo enabled`,
    fips: sh`cat /proc/sys/crypto/fips_enabled`,
    dns: sh`show /etc/resolv.conf`,
    cmdline: sh`show /proc/cmdline`,
    roots: sh`stat -L -c %d:%i / /proc/1/root`,
    machine: sh`show /etc/machine-id`,
    keys: sh`show /etc/ssh/ssh_host_*_key.pub`,
  }),
  facts(answer) {
    const [first = "", kernel_version] = answer("uname").split("\n");
    const [name, nodename = "", kernel, machine = ""] = first.split(" ");
    const names = answer("fqdn").split("\n")[0]?.split(/\s+/).slice(1) ?? [];
    const fqdn = names.find((each) => each.includes(".")) ?? names[0] ?? nodename;
    const [user_id, , uid, gid, user_gecos, user_dir, user_shell] = answer("user").split(":");
    const [, version, features] = /^systemd (\d+).*\n?(.*)/.exec(answer("systemd")) ?? [];
    const architecture = /^i[3-6]86$/.test(machine) ? "i386" : machine;
    const keys = linesOf(answer("keys")).flatMap((line) => {
      const [type = "", blob] = line.split(" ");
      const fact = `ssh_host_key_${/ed25519|ecdsa|rsa/.exec(type)?.[0] ?? "dsa"}_public`;
      return [
        [fact, blob],
        [`${fact}_keytype`, type],
      ];
    });
    return {
      ...{ system: name, kernel, kernel_version, machine, architecture, nodename, fqdn },
      ...{
        hostname: nodename.split(".")[0],
        domain: fqdn.split(".").slice(1).join("."),
        machine_id: answer("machine") || undefined,
      },
      userspace_bits: answer("bits"),
      userspace_architecture: /86/.test(machine) ? (answer("bits") === "32" ? "i386" : "x86_64") : undefined,
      ...{ user_id, user_uid: Number(uid), user_gid: Number(gid), user_gecos, user_dir, user_shell },
      ...{
        real_user_id: Number(uid),
        effective_user_id: Number(uid),
        real_group_id: Number(gid),
        effective_group_id: Number(gid),
      },
      env: Object.fromEntries(pairsOf(answer("env").split("\0"))),
      cmdline: Object.fromEntries(pairsOf(answer("cmdline").split(" "))),
      proc_cmdline: repeatsAsLists(pairsOf(answer("cmdline").split(" "))),
      // Only root may look at the first process's root.
      is_chroot:
        new Set(linesOf(answer("roots"))).size > 1 ||
        answer("env")
          .split("\0")
          .some((entry) => /^debian_chroot=./.test(entry)),
      date_time: dateFacts(answer("date")),
      dns: dnsFacts(answer("dns")),
      systemd: version && { version: Number(version), features },
      service_mgr: answer("init") || "service",
      selinux: selinuxFacts(answer("selinux")),
      apparmor: { status: answer("apparmor") || "disabled" },
      fips: answer("fips") === "1",
      ...pythonFacts(answer("python")),
      ...Object.fromEntries(keys),
    };
  },
};

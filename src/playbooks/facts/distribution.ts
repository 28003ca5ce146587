import { sh } from "../../hosts/script.ts";
import { assignmentsIn, type Collector } from "./collector.ts";

/** Ansible's name and family for each `ID` of os-release. */
const KNOWN: Readonly<Record<string, readonly [name: string, family: string]>> = {
  debian: ["Debian", "Debian"],
  raspbian: ["Debian", "Debian"],
  ubuntu: ["Ubuntu", "Debian"],
  linuxmint: ["Linux Mint", "Debian"],
  pop: ["Pop!_OS", "Debian"],
  kali: ["Kali", "Debian"],
  devuan: ["Devuan", "Debian"],
  rhel: ["RedHat", "RedHat"],
  centos: ["CentOS", "RedHat"],
  fedora: ["Fedora", "RedHat"],
  rocky: ["Rocky", "RedHat"],
  almalinux: ["AlmaLinux", "RedHat"],
  ol: ["OracleLinux", "RedHat"],
  amzn: ["Amazon", "RedHat"],
  sles: ["SLES", "Suse"],
  "opensuse-leap": ["openSUSE Leap", "Suse"],
  "opensuse-tumbleweed": ["openSUSE Tumbleweed", "Suse"],
  arch: ["Archlinux", "Archlinux"],
  manjaro: ["Manjaro", "Archlinux"],
  alpine: ["Alpine", "Alpine"],
  gentoo: ["Gentoo", "Gentoo"],
  flatcar: ["Flatcar", "Flatcar"],
};

const MANAGERS: Readonly<Record<string, string>> = {
  Debian: "apt",
  Suse: "zypper",
  Archlinux: "pacman",
  Alpine: "apk",
  Gentoo: "portage",
};

export const distribution: Collector = {
  questions: () => ({
    release: sh`if [ -e /etc/os-release ]; then show /etc/os-release; else show /usr/lib/os-release; fi`,
    debian: sh`show /etc/debian_version`,
    lsb: sh`lsb_release -a`,
    dnf: sh`if command -v dnf5 >/dev/null; then echo dnf5; elif command -v dnf >/dev/null; then echo dnf; else echo yum; fi`,
  }),
  facts(answer) {
    const {
      ID = "",
      NAME = "OtherLinux",
      VERSION = "",
      VERSION_ID = "NA",
      VERSION_CODENAME,
    } = assignmentsIn(answer("release"));
    const [name, family] = KNOWN[ID] ?? [NAME, NAME];
    const exact = name === "Debian" && /^\d+\.\d+$/.test(answer("debian")) ? answer("debian") : undefined;
    const lsb = Object.fromEntries(
      [...answer("lsb").matchAll(/^([\w ]+):\s*(.*)$/gm)].map(([, key, value]) => [key, value]),
    );
    return {
      distribution: name,
      os_family: family,
      distribution_version: exact ?? VERSION_ID,
      distribution_major_version: VERSION_ID.split(".")[0],
      distribution_minor_version: exact?.split(".")[1],
      distribution_release:
        VERSION_CODENAME || (/\((.+)\)/.exec(VERSION)?.[1] ?? (NAME.endsWith("Stream") ? "Stream" : "NA")),
      distribution_file_variety: family,
      pkg_mgr: family === "RedHat" ? answer("dnf") : (MANAGERS[family] ?? "unknown"),
      lsb: lsb.Release
        ? {
            id: lsb["Distributor ID"],
            description: lsb.Description,
            release: lsb.Release,
            codename: lsb.Codename,
            major_release: lsb.Release.split(".")[0],
          }
        : {},
    };
  },
};

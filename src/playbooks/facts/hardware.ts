import { sh } from "../../hosts/script.ts";
import { linesOf } from "../module/shell.ts";
import type { Collector, Facts } from "./collector.ts";
import { diskLinks } from "./devices.ts";

const DMI = {
  system_vendor: "sys_vendor",
  product_name: "product_name",
  product_version: "product_version",
  product_serial: "product_serial",
  product_uuid: "product_uuid",
  ...Object.fromEntries(
    [
      "board_name",
      "board_vendor",
      "board_serial",
      "board_version",
      "board_asset_tag",
      "chassis_vendor",
      "chassis_serial",
      "chassis_version",
      "chassis_asset_tag",
    ].map((name) => [name, name]),
  ),
  bios_vendor: "bios_vendor",
  bios_version: "bios_version",
  bios_date: "bios_date",
};

function memoryFacts(text: string): Facts {
  const megabytes = (name: string): number =>
    Math.floor(Number(new RegExp(`^${name}: +(\\d+)`, "m").exec(text)?.[1] ?? 0) / 1024);
  const [total, free, swap, swapFree] = ["MemTotal", "MemFree", "SwapTotal", "SwapFree"].map(megabytes) as [
    number,
    number,
    number,
    number,
  ];
  const spare = free + megabytes("Cached") + megabytes("Buffers");
  return {
    ...{ memtotal_mb: total, memfree_mb: free, swaptotal_mb: swap, swapfree_mb: swapFree },
    memory_mb: {
      real: { total, free, used: total - free },
      nocache: { free: spare, used: total - spare },
      swap: { total: swap, free: swapFree, used: swap - swapFree, cached: megabytes("SwapCached") },
    },
  };
}

function processorFacts(text: string, usable: number): Facts {
  const all = (names: string): string[] =>
    [...text.matchAll(new RegExp(`^(?:${names})\\s*: (.*)$`, "gm"))].map(([, value = ""]) => value);
  const vcpus = all("processor").length;
  const count = new Set(all("physical id")).size || vcpus;
  const cores = Number(all("cpu cores")[0] ?? 1);
  const threads = Math.max(1, Math.floor(Number(all("siblings")[0] ?? cores) / cores));
  return {
    processor: all("processor|vendor_id|model name"),
    processor_count: count,
    processor_cores: cores,
    processor_threads_per_core: threads,
    processor_vcpus: vcpus,
    processor_nproc: usable,
  };
}

/** Only what lies on a device or a share counts as a mount. */
function mountFacts(table: string, sizes: string, links: readonly string[][]): Facts[] {
  const plain = (field = ""): string =>
    field.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));
  const usage = new Map(linesOf(sizes).map((line) => [line.slice(line.indexOf("/")), line.split(" ", 5).map(Number)]));
  return linesOf(table)
    .map((line) => line.split(" "))
    .filter(([device = "", , fstype]) => /^[/\\]|:\//.test(device) && fstype !== "none")
    .map(([device, mount, fstype, options, dump, passno]) => {
      const [size, total = 0, available = 0, inodes = 0, freeInodes = 0] = usage.get(plain(mount)) ?? [];
      const space = size !== undefined && {
        ...{
          size_total: size * total,
          size_available: size * available,
          block_size: size,
          block_total: total,
          block_available: available,
        },
        ...{
          block_used: total - available,
          inode_total: inodes,
          inode_available: freeInodes,
          inode_used: inodes - freeInodes,
        },
      };
      return {
        device: plain(device),
        mount: plain(mount),
        fstype,
        options,
        dump: Number(dump),
        passno: Number(passno),
        ...space,
        uuid:
          links.find(([kind, , name]) => kind === "uuid" && `/dev/${name}` === device)?.[1] ??
          (device?.startsWith("/dev/mapper/") ? undefined : "N/A"),
      };
    });
}

export const hardware: Collector = {
  questions: ({ seconds }) => ({
    memory: sh`cat /proc/meminfo`,
    processors: sh`cat /proc/cpuinfo`,
    usable: sh`nproc`,
    load: sh`show /proc/loadavg`,
    uptime: sh`show /proc/uptime`,
    mounts: sh`cat /proc/self/mounts`,
    sizes: sh`set --; while read -r device point _; do case $device in /* | *:/*) set -- "$@" "$(printf %b "$point")" ;; esac; done </proc/mounts
      timeout ${seconds} stat -f -c '%S %b %a %c %d %n' -- "$@"`,
    ...Object.fromEntries(Object.values(DMI).map((file) => [file, sh`show ${`/sys/devices/virtual/dmi/id/${file}`}`])),
  }),
  facts: (answer) => ({
    ...memoryFacts(answer("memory")),
    ...processorFacts(answer("processors"), Number(answer("usable"))),
    ...Object.fromEntries(Object.entries(DMI).map(([fact, file]) => [fact, answer(file) || "NA"])),
    loadavg: Object.fromEntries(
      ["1m", "5m", "15m"].map((span, index) => [span, Number(answer("load").split(" ")[index])]),
    ),
    uptime_seconds: Number.parseInt(answer("uptime"), 10) || 0,
    mounts: mountFacts(answer("mounts"), answer("sizes"), diskLinks(answer("disks"))),
  }),
};

const HYPERVISORS: readonly (readonly [RegExp, string])[] = [
  [/VMware/, "VMware"],
  [/VirtualBox|innotek/, "virtualbox"],
  [/OpenStack/, "openstack"],
  [/Xen|HVM domU/, "xen"],
  [/Microsoft Corporation/, "VirtualPC"],
  [/KVM|QEMU|Bochs|Amazon EC2|Google|DigitalOcean|Hetzner/, "kvm"],
];

export const virtual: Collector = {
  questions: () => ({
    container: sh`if [ -e /.dockerenv ]; then echo docker; elif [ -e /run/.containerenv ]; then echo podman; else show /run/systemd/container; fi`,
    vendor: sh`show /sys/devices/virtual/dmi/id/product_name /sys/devices/virtual/dmi/id/sys_vendor`,
    kvm: sh`[ ! -e /sys/module/kvm ] || echo kvm`,
  }),
  facts(answer) {
    const container = answer("container").replace(/^(?!(docker|podman|lxc|)$).*/s, "container");
    const guest = container || HYPERVISORS.find(([vendor]) => vendor.test(answer("vendor")))?.[1];
    const hosting = answer("kvm");
    return {
      virtualization_type: guest ?? (hosting || "NA"),
      virtualization_role: guest ? "guest" : hosting ? "host" : "NA",
      virtualization_tech_guest: [...new Set([guest ?? [], container ? "container" : []].flat())],
      virtualization_tech_host: hosting ? [hosting] : [],
    };
  },
};

import { sh } from "../../hosts/script.ts";
import { linesOf } from "../module/shell.ts";
import type { Collector, Facts } from "./collector.ts";

const UNITS = ["Bytes", "KB", "MB", "GB", "TB", "PB"];
const LINKS = { ids: "id", labels: "label", uuids: "uuid" };

function sizeOf(sectors: number): string {
  const power = Math.max(0, Math.floor(Math.log2(sectors * 512) / 10));
  return `${((sectors * 512) / 1024 ** power).toFixed(2)} ${UNITS[power]}`;
}

/** Each link in /dev/disk, as its kind, its name and the name of its device. */
export const diskLinks = (text: string): string[][] =>
  [...text.matchAll(/^'?\/dev\/disk\/by-(\w+)\/(.*?)'? -> '?.*\/([^/']+)'?$/gm)].map((match) => match.slice(1));

export const devices: Collector = {
  questions: () => ({
    blocks: sh`cd /sys/block && for file in */size */removable */queue/rotational */queue/scheduler */queue/logical_block_size \
        */queue/discard_granularity */device/vendor */device/model */device/serial */*/start */*/size; do
        if [ -r "$file" ]; then read -r line <"$file"; printf '%s %s\n' "$file" "$line"; fi
      done; cd "$OLDPWD"`,
    holders: sh`printf '%s\n' /sys/block/*/holders/* /sys/block/*/*/holders/*`,
    disks: sh`QUOTING_STYLE=literal stat -c %N /dev/disk/by-id/* /dev/disk/by-label/* /dev/disk/by-uuid/*`,
  }),
  facts(answer) {
    const values = new Map(
      linesOf(answer("blocks")).map((line) => [line.split(" ")[0] ?? "", line.replace(/^\S+ ?/, "")]),
    );
    const holders = [...answer("holders").matchAll(/([^/*\n]+)\/holders\/([^/*\n]+)$/gm)];
    const all = diskLinks(answer("disks"));
    const named = (pattern: RegExp): string[] => [...values.keys()].flatMap((file) => pattern.exec(file)?.[1] ?? []);
    function describe(name: string, folder: string): Facts & { links: Record<string, string[]> } {
      const sectors = Number(values.get(`${folder}/size`));
      const masters = holders.filter(([, device]) => device === name).map(([, , holder = ""]) => holder);
      const linked = Object.entries(LINKS).map(([field, kind]) => [
        field,
        all.filter(([each, , device]) => each === kind && device === name).map(([, link]) => link),
      ]);
      return { sectors, size: sizeOf(sectors), links: { ...Object.fromEntries(linked), masters } };
    }
    const disks = named(/^([^/]+)\/size$/).map((disk) => {
      const value = (file: string): string | null => values.get(`${disk}/${file}`) || null;
      const sectorsize = value("queue/logical_block_size") ?? "512";
      const partitions = named(/^(.*)\/start$/)
        .filter((folder) => folder.startsWith(`${disk}/`))
        .map((folder) => {
          const name = folder.slice(disk.length + 1);
          const own = describe(name, folder);
          const start = values.get(`${folder}/start`);
          return [name, { ...own, start, sectorsize: Number(sectorsize), uuid: own.links.uuids?.[0] ?? null }];
        });
      return [
        disk,
        {
          ...describe(disk, disk),
          ...{ sectorsize, partitions: Object.fromEntries(partitions), removable: value("removable") },
          ...{
            vendor: value("device/vendor"),
            model: value("device/model"),
            serial: value("device/serial") ?? undefined,
          },
          ...{ rotational: value("queue/rotational"), support_discard: value("queue/discard_granularity") },
          scheduler_mode: /\[(.*)\]/.exec(value("queue/scheduler") ?? "")?.[1] ?? "",
        },
      ];
    });
    return { devices: Object.fromEntries(disks) };
  },
};

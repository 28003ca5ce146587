// Gathers a host's facts in one round trip.
import { randomUUID } from "node:crypto";
import { sh } from "../../hosts/script.ts";
import { fail } from "../module/define.ts";
import type { ModuleHost } from "../module/host.ts";
import type { Collector, FactSettings, Facts } from "./collector.ts";
import { devices } from "./devices.ts";
import { distribution } from "./distribution.ts";
import { hardware, virtual } from "./hardware.ts";
import { local } from "./local.ts";
import { network } from "./network.ts";
import { system } from "./system.ts";

const SUBSETS: Readonly<Record<string, { readonly collectors: readonly Collector[]; readonly names: RegExp }>> = {
  min: {
    collectors: [system, distribution, local],
    names:
      /^(apparmor|architecture|caps|chroot|cmdline|date_time|distribution\w*|dns|effective_\w+|env|fips|kernel\w*|local|lsb|machine\w*|os_family|pkg_mgr|platform|python\w*|real_\w+|selinux|service_mgr|ssh_\w+|system\w*|user\w*)$/,
  },
  hardware: { collectors: [hardware, devices], names: /^(devices|dmi|mounts|processor\w*|loadavg)$/ },
  network: { collectors: [network], names: /^(all_ipv[46]_addresses|default_ipv[46]|interfaces)$/ },
  virtual: { collectors: [virtual], names: /^virtualization_\w+$/ },
  other: { collectors: [], names: /^(facter|ohai|iscsi|nvme|fibre_channel_wwn)$/ },
};

/** A fact's own name stands for the subset that has it. `min` comes unasked. */
function collectorsFor(subsets: readonly string[]): Collector[] {
  const all = Object.keys(SUBSETS);
  const expand = (name: string): string[] =>
    name === "all"
      ? all
      : [
          all.find((each) => each === name || SUBSETS[each]?.names.test(name)) ??
            fail(`there is no gather_subset "${name}"`),
        ];
  const words = subsets.map((word) => word.trim()).filter(Boolean);
  const named = words.filter((word) => !word.startsWith("!"));
  const refused = words.filter((word) => word.startsWith("!")).map((word) => word.slice(1));
  refused.forEach(expand);
  const wanted = named.length > 0 ? named.flatMap(expand) : refused.includes("all") ? [] : all;
  const chosen = new Set([
    ...(refused.includes("min") ? [] : ["min"]),
    ...wanted.filter(
      (name) => !refused.includes(name) || named.some((each) => each !== "all" && expand(each).includes(name)),
    ),
  ]);
  return [...chosen].flatMap((name) => SUBSETS[name]?.collectors ?? []);
}

export async function gatherFacts(host: ModuleHost, settings: FactSettings): Promise<Facts> {
  const collectors = collectorsFor(settings.subsets);
  const mark = randomUUID();
  const questions = collectors.flatMap((collector) => Object.entries(collector.questions(settings)));
  // The environment is a fact too, so it is read before PATH and the locale are changed.
  const script = sh`printf '%s env\n' ${mark}; env -0
    export LC_ALL=C PATH="$PATH:/usr/sbin:/sbin"; exec 2>/dev/null
    show() { for file; do [ ! -r "$file" ] || while IFS= read -r line || [ -n "$line" ]; do printf '%s\n' "$line"; done <"$file"; done; }
    ${questions.map(([name, question]) => sh`printf '%s %s\n' ${mark} ${name}; ${question}`)}`;
  const parts = (await host.run(script, { asLoggedIn: true })).stdout.split(`${mark} `);
  const answers = new Map(
    parts.map((part) => [part.slice(0, part.indexOf("\n")), part.slice(part.indexOf("\n") + 1).trim()]),
  );
  return Object.assign({}, ...collectors.map((collector) => collector.facts((name) => answers.get(name) ?? "")));
}

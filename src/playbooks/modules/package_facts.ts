import { defineModule, fail, lack } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { linesOf } from "../module/shell.ts";

const QUERIES = {
  apt: ["dpkg-query", "-W", "-f", "${Package}\\t${Version}\\t${Architecture}\\t${Section}\\t${db:Status-Status}\\n"],
  rpm: ["rpm", "-qa", "--qf", "%{name}\\t%{version}\\t%{arch}\\t%{release}\\t%{epoch}\\n"],
};

export default defineModule({
  args: p.object({ manager: p.fallback(p.list, ["auto"]), strategy: p.fallback(p.choice(["first", "all"]), "first") }),
  async run({ args, host }) {
    const named = args.manager.map((name) => name.toLowerCase().replace(/^(dnf5?|yum|zypper)$/, "rpm"));
    const packages = new Map<string, object[]>();
    for (const source of new Set(named.flatMap((name) => (name === "auto" ? ["apt", "rpm"] : name)))) {
      if (source !== "apt" && source !== "rpm") lack(`package_facts for ${source}`);
      if (packages.size > 0 && args.strategy === "first") break;
      for (const [name = "", version, arch, fourth, fifth] of linesOf((await host.run(QUERIES[source])).stdout).map(
        (line) => line.split("\t"),
      )) {
        if (source === "apt" && (fifth === "not-installed" || fifth === "config-files")) continue;
        const own =
          source === "apt"
            ? { category: fourth }
            : { release: fourth, epoch: fifth === "(none)" ? null : Number(fifth) };
        packages.set(name, [...(packages.get(name) ?? []), { name, version, arch, source, ...own }]);
      }
    }
    return packages.size > 0
      ? { ansible_facts: { packages: Object.fromEntries(packages) } }
      : fail("Could not detect a supported package manager");
  },
});

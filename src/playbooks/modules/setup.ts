import { wildcardToRegex } from "../../ansible/glob.ts";
import { gatherFacts } from "../facts/gather.ts";
import { defineModule } from "../module/define.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({
    gather_subset: p.fallback(p.list, ["all"]),
    filter: p.noItems,
    fact_path: p.fallback(p.path, "/etc/ansible/facts.d"),
    gather_timeout: p.fallback(p.whole, 10),
    parallel: p.maybeFlag,
  }),
  async run({ args, host }) {
    const facts = await gatherFacts(host, {
      subsets: args.gather_subset,
      factPath: args.fact_path,
      seconds: args.gather_timeout,
    });
    const filters = args.filter.filter(Boolean).map(wildcardToRegex);
    const named = Object.entries(facts).map(([name, value]) => [`ansible_${name}`, value] as const);
    const all = [...named, ["gather_subset", args.gather_subset] as const, ["module_setup", true] as const];
    const isWanted = (name: string): boolean =>
      filters.length === 0 || filters.some((filter) => filter.test(name) || filter.test(name.replace(/^ansible_/, "")));
    return { ansible_facts: Object.fromEntries(all.filter(([name]) => isWanted(name))) };
  },
});

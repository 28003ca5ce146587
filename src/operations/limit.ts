import { matchPattern } from "../ansible/inventory/patterns.ts";
import { SpecwaveError } from "../core/errors.ts";
import { didYouMean } from "../core/suggest.ts";
import type { Plan } from "../model/plan.ts";

/** The hosts that `--limit` means. A pattern that matches none is a slip, and would leave every host pending. */
export function resolveLimit(pattern: string, plan: Pick<Plan, "groups">): string[] {
  const groups = new Map(Object.entries(plan.groups));
  const hosts = [...new Set([...groups.values()].flat())];
  const matched = matchPattern({ hosts, groups, has: (host) => hosts.includes(host) }, pattern);
  if (matched.some((host) => hosts.includes(host))) return matched;
  throw new SpecwaveError({
    message: `--limit ${pattern} matches no host`,
    hint: didYouMean(pattern, [...hosts, ...groups.keys()]),
  });
}

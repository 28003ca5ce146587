import { someOf } from "../../../core/prose.ts";

const byNumber = (a: string, b: string): number => Number(a) - Number(b);

/** `01, 02, 03, 07` as `01:03,07`. */
function asRanges(numbers: readonly string[]): string {
  const runs: string[][] = [];
  for (const number of [...numbers].sort(byNumber)) {
    const run = runs.at(-1);
    if (run && Number(run.at(-1)) + 1 === Number(number)) run.push(number);
    else runs.push([number]);
  }
  return runs.map((run) => (run.length > 1 ? `${run[0]}:${run.at(-1)}` : run[0])).join(",");
}

/** Hosts by name. Where there are more than `most`, those that differ only in a number are folded: `web[01:40].example`. */
export function describeHosts(hosts: readonly string[], most: number): string {
  const sorted = [...hosts].sort();
  if (hosts.length <= most) return sorted.join(", ");
  const families = new Map<string, { readonly before: string; readonly after: string; readonly numbers: string[] }>();
  for (const host of sorted) {
    const [, before = "", number = "", after = ""] =
      /^([\d.]+\.)(\d+)()$/.exec(host) ?? /^(\D*)(\d*)(.*)$/s.exec(host) ?? [];
    const key = `${before} ${number === ""} ${after}`;
    const family = families.get(key) ?? { before, after, numbers: [] };
    family.numbers.push(number);
    families.set(key, family);
  }
  const folded = [...families.values()].map(
    ({ before, numbers, after }) => before + (numbers.length > 1 ? `[${asRanges(numbers)}]` : numbers[0]) + after,
  );
  return someOf(folded, most);
}

import { diffArrays } from "diff";

/**
 * One text for the versions of a file that several hosts have. A line that all share appears once, as it is.
 * Any other is led by its hosts, as in `[web1, web2] ZONE=a`. So one edit changes one line, however the hosts differ.
 */
export function mergeLines(texts: ReadonlyMap<string, string>): string {
  const versions = new Map<string, string[]>();
  for (const [host, text] of texts) addTo(versions, text, [host]);
  if (versions.size < 2) return [...versions.keys()].join("");

  const split = [...versions].map(([text, hosts]) => ({ lines: text.split(/(?<=\n)/), hosts }));
  const shared = split.map(({ lines }) => lines).reduce(commonLines);
  // Before each shared line, and after the last: for each row, the hosts that have each line there.
  const gaps = Array.from({ length: shared.length + 1 }, (): Map<string, string[]>[] => []);
  for (const { lines, hosts } of split) {
    let [gap, row] = [0, 0];
    for (const line of lines) {
      if (line === shared[gap]) [gap, row] = [gap + 1, 0];
      else addTo(rowOf(gaps[gap] ?? [], row++), line, hosts);
    }
  }
  const everyone = [...texts.keys()];
  const showRow = (row: Map<string, string[]>): string[] =>
    [...row].map(([line, hosts]) => `[${nameHosts(hosts, everyone)}] ${line}`);
  return gaps.flatMap((rows, index) => [...rows.flatMap(showRow), shared[index] ?? ""]).join("");
}

/** Undoes `mergeLines`. A merged text need not name every host that has it, so `hasIt` is asked about the others. */
export function splitLines(
  merged: string,
  hosts: readonly string[],
  hasIt: (host: string) => boolean,
): Map<string, string> {
  const known = new Set(hosts);
  const named = new Set<string>();
  const rows = merged.split(/(?<=\n)/).map((line) => {
    const [lead = "", allBut, list = ""] = /^\[(all but )?([^\]]+)\] /.exec(line) ?? [];
    const names = new Set(list.split(", "));
    if (![...names].every((name) => known.has(name))) return { text: line, isOn: (): boolean => true };
    for (const name of names) named.add(name);
    return { text: line.slice(lead.length), isOn: (host: string): boolean => names.has(host) !== Boolean(allBut) };
  });
  const textOf = (host: string): string => rows.map(({ text, isOn }) => (isOn(host) ? text : "")).join("");
  return new Map(hosts.filter((host) => named.has(host) || hasIt(host)).map((host) => [host, textOf(host)]));
}

function addTo(groups: Map<string, string[]>, key: string, hosts: readonly string[]): void {
  const group = groups.get(key);
  if (group) group.push(...hosts);
  else groups.set(key, [...hosts]);
}

function rowOf(rows: Map<string, string[]>[], index: number): Map<string, string[]> {
  rows[index] ??= new Map();
  return rows[index];
}

function commonLines(a: readonly string[], b: readonly string[]): string[] {
  // Dropping the lines that only one side has keeps the diff quick for long files with little in common.
  const [inA, inB] = [new Set(a), new Set(b)];
  const parts = diffArrays(
    a.filter((line) => inB.has(line)),
    b.filter((line) => inA.has(line)),
  );
  return parts.filter(({ added, removed }) => !added && !removed).flatMap(({ value }) => value);
}

function nameHosts(hosts: readonly string[], everyone: readonly string[]): string {
  const these = new Set(hosts);
  if (hosts.length <= 3 || hosts.length * 2 <= everyone.length || hosts.length === everyone.length) {
    return [...hosts].sort().join(", ");
  }
  return `all but ${everyone.filter((host) => !these.has(host)).join(", ")}`;
}

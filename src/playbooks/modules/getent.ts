import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { linesOf } from "../module/shell.ts";

const NOT_FOUND = 2;

export default defineModule({
  args: p.object({ database: p.text, key: p.maybeText, service: p.maybeText, split: p.maybeText, fail_key: p.on }),
  async run({ args: { database, key, service, split, fail_key }, host }) {
    const { rc, stdout, stderr } = await host.run([
      "getent",
      ...(service ? ["-s", service] : []),
      "--",
      database,
      ...(key === undefined ? [] : [key]),
    ]);
    const name = `getent_${database}`;
    const msg = "One or more supplied key could not be found in the database.";
    if (rc === NOT_FOUND) return fail_key ? fail(msg) : { msg, ansible_facts: { [name]: { [key ?? ""]: null } } };
    if (rc !== 0) fail(`getent failed: ${stderr.trim()}`);
    const separator = split ?? (/^(passwd|group|g?shadow)$/.test(database) ? ":" : /\s+/);
    const records = new Map<string, string[][]>();
    for (const [first = "", ...rest] of linesOf(stdout).map((line) => line.trimEnd().split(separator)))
      records.set(first, [...(records.get(first) ?? []), rest]);
    return {
      ansible_facts: { [name]: new Map([...records].map(([first, all]) => [first, all.length === 1 ? all[0] : all])) },
    };
  },
});

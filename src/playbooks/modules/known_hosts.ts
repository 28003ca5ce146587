import { createHmac, randomBytes } from "node:crypto";
import { wildcardToRegex } from "../../ansible/glob.ts";
import { needed } from "../module/arguments.ts";
import { defineModule, fail } from "../module/define.ts";
import { asText } from "../module/edit.ts";
import * as p from "../module/parameters.ts";
import { linesOf } from "../module/shell.ts";

function entryIn(line: string): { marker: string; hosts: string; type: string; blob: string } {
  const [, marker = "", hosts = "", type = "", blob = ""] =
    /^\s*(@\S+\s+)?([^#\s]\S*)\s+(\S+)\s+(\S+)/.exec(line) ?? [];
  return { marker: marker.trim(), hosts, type, blob };
}

const hashed = (name: string, salt: Buffer): string =>
  `|1|${salt.toString("base64")}|${createHmac("sha1", salt).update(name).digest("base64")}`;

function isFor(name: string, line: string): boolean {
  const { hosts } = entryIn(line);
  if (hosts.startsWith("|1|")) return hosts === hashed(name, Buffer.from(hosts.split("|")[2] ?? "", "base64"));
  const fits = (each: string): boolean => each === name || (!each.startsWith("[") && wildcardToRegex(each).test(name));
  const patterns = hosts.toLowerCase().split(",");
  return patterns.some(fits) && !patterns.some((each) => each.startsWith("!") && fits(each.slice(1)));
}

export default defineModule({
  args: p.object({
    name: p.text,
    key: p.maybeText,
    path: p.fallback(p.text, "~/.ssh/known_hosts"),
    state: p.presence,
    hash_host: p.off,
  }),
  aliases: { host: "name" },
  async run({ args, host }) {
    const { state, key } = args;
    const [name, path] = [args.name.toLowerCase(), await host.expand(args.path)];
    const given = linesOf((state === "present" ? needed(key, "key") : key) ?? "").filter((line) => entryIn(line).blob);
    if (key !== undefined && !given.some((line) => isFor(name, line)))
      fail("Host parameter does not match hashed host field in supplied key");
    const old = await host.read(path);
    const before =
      old
        ?.replace(/\n$/, "")
        .split("\n")
        .filter(() => old !== "") ?? [];
    const isLike = (line: string, other: string, field: "type" | "blob"): boolean =>
      isFor(name, line) &&
      entryIn(line).marker === entryIn(other).marker &&
      entryIn(line)[field] === entryIn(other)[field];
    const isKnown = (line: string, other: string): boolean =>
      isLike(line, other, "blob") && (!args.hash_host || line.includes("|1|"));
    const added = state === "present" ? given.filter((other) => !before.some((line) => isKnown(line, other))) : [];
    // An authority or a revocation goes only if it is given as the key.
    const goes = (line: string): boolean =>
      state === "present"
        ? added.some((other) => isLike(line, other, "type"))
        : given.length === 0
          ? isFor(name, line) && entryIn(line).marker === ""
          : given.some((other) => isLike(line, other, "blob"));
    const kept = before.filter((line) => !goes(line));
    const lines = added.map((line) =>
      args.hash_host ? line.replace(entryIn(line).hosts, () => hashed(name, randomBytes(20))) : line,
    );
    if (kept.length < before.length || added.length > 0)
      await host.write(path, asText([...kept, ...lines]), { follow: true });
    return { name: args.name, path, state };
  },
});

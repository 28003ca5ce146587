import { trySplitWords } from "../../core/words.ts";
import { refuseOptions } from "../module/arguments.ts";
import { defineModule, fail } from "../module/define.ts";
import { asText, splitLines } from "../module/edit.ts";
import type { ModuleHost } from "../module/host.ts";
import * as p from "../module/parameters.ts";

/** Makes `wanted` the only lines of their kind in a folder's files. Others are commented out, as Ansible does it. */
async function keepOnly(
  host: ModuleHost,
  folder: string,
  name: string,
  kind: RegExp,
  wanted: readonly string[],
): Promise<void> {
  const files = new Map<string, string[]>();
  const names = (await host.stat(folder)) ? [...(await host.list(folder, { depth: 1 })).keys()] : [];
  for (const each of names.filter((file) => file.endsWith(".conf")))
    files.set(`${folder}/${each}`, splitLines((await host.read(`${folder}/${each}`)) ?? ""));
  const found = [...files.values()]
    .flat()
    .filter((line) => kind.test(line))
    .map((line) => line.replace(/#.*/s, "").trim());
  if ([...new Set(found)].sort().join() === wanted.toSorted().join()) return;
  for (const [path, lines] of files)
    await host.write(path, lines.map((line) => (kind.test(line) ? `#${line}` : line)).join(""), { follow: true });
  if (wanted.length === 0) return;
  const own = `${folder}/${name}.conf`;
  const others = (files.get(own) ?? []).filter((line) => !kind.test(line)).map((line) => line.replace(/\n$/, ""));
  await host.write(own, asText([...others, ...wanted]), { parents: true, follow: true });
}

export default defineModule({
  args: p.object({
    name: p.text,
    state: p.presence,
    params: p.fallback(p.text, ""),
    persistent: p.fallback(p.choice(["disabled", "present", "absent"]), "disabled"),
  }),
  async run({ args: { name, state, params, persistent }, host }) {
    if (!/^\w[\w-]*$/.test(name)) fail(`"${name}" cannot be a kernel module's name`);
    const options = trySplitWords(params) ?? fail("a quote in params is never closed");
    refuseOptions("params", options);
    const spelt = name.replace(/[-_]/g, "[-_]");
    const builtIn = async (): Promise<string> =>
      (await host.read(`/lib/modules/${(await host.output(["uname", "-r"])).trim()}/modules.builtin`)) ?? "";
    const isLoaded =
      new RegExp(`^${spelt} `, "m").test((await host.read("/proc/modules")) ?? "") ||
      new RegExp(`/${spelt}\\.ko$`, "m").test(await builtIn());
    if (isLoaded !== (state === "present"))
      await host.change(isLoaded ? ["modprobe", "-r", name] : ["modprobe", name, ...options]);
    if (persistent !== "disabled") {
      const stays = persistent === "present";
      await keepOnly(host, "/etc/modules-load.d", name, new RegExp(`^ *${name}\\s*(#|$)`), stays ? [name] : []);
      await keepOnly(
        host,
        "/etc/modprobe.d",
        name,
        new RegExp(`^options ${name} `),
        stays ? options.map((option) => `options ${name} ${option}`) : [],
      );
    }
    return { name, state, params };
  },
});

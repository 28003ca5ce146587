import type { output } from "zod/mini";
import { sh } from "../../hosts/script.ts";
import { flagsFor } from "../module/accounts.ts";
import { needed } from "../module/arguments.ts";
import { defineModule, fail, type ModuleContext } from "../module/define.ts";
import { openText, splitLines } from "../module/edit.ts";
import * as p from "../module/parameters.ts";

const schema = p.object({
  path: p.path,
  state: p.choice(["mounted", "present", "unmounted", "absent", "absent_from_fstab", "remounted", "ephemeral"]),
  src: p.maybePath,
  fstype: p.maybeText,
  opts: p.maybeText,
  opts_no_log: p.off,
  dump: p.fallback(p.text, "0"),
  passno: p.fallback(p.text, "0"),
  fstab: p.fallback(p.text, "/etc/fstab"),
  boot: p.on,
  backup: p.off,
});
type Context = ModuleContext<output<typeof schema>>;

const escaped = (field: string): string =>
  field.replace(/[\\\s&]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`);

const unescaped = (field: string): string =>
  field.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));

/** Says whether fstab changed, and gives what puts it back. */
async function editTable(
  { args, host }: Context,
  isWanted: boolean,
): Promise<{ changed: boolean; undo(): Promise<unknown> }> {
  const file = await openText(host, args.fstab);
  const opts = (args.opts ?? "defaults").split(",");
  const options = args.boot || opts.includes("noauto") ? opts : [...opts, "noauto"];
  const fields = isWanted
    ? [needed(args.src, "src"), args.path, needed(args.fstype, "fstype"), options.join(), args.dump, args.passno].map(
        escaped,
      )
    : [];
  const fieldsOf = (line: string): string[] =>
    [...line.replace(/\s#.*/s, "").trim().split(/\s+/), "0", "0"].slice(0, 6);
  // Swap has no mount point of its own, so its device tells one entry from another.
  const isIt = (line: string): boolean => {
    const [src, path] = fieldsOf(line);
    return (
      !line.trim().startsWith("#") &&
      path === escaped(args.path) &&
      (args.path !== "none" || args.src === undefined || src === escaped(args.src))
    );
  };
  const entry = isWanted ? `${fields.join(" ")}\n` : "";
  const lines = splitLines(file.text ?? "");
  const edited = lines.map((line) => (isIt(line) && fieldsOf(line).join() !== fields.join() ? entry : line)).join("");
  const text = lines.some(isIt) || !isWanted ? edited : edited.replace(/(?<=[^\n])$/, "\n") + entry;
  const changed = text !== (file.text ?? "") && (await file.save(text, { backup: args.backup, parents: true })).changed;
  return { changed, undo: () => host.write(args.fstab, file.text ?? "", { follow: true }) };
}

/** Mounts from a table of one entry, so that the source and the options are on no command line of ours. */
function mountPrivately({ host }: Context, fields: readonly string[], ...flags: string[]): Promise<unknown> {
  return host.inTemporaryFolder(async (folder) => {
    await host.upload(`${folder}/fstab`, Buffer.from(`${fields.map(escaped).join(" ")} 0 0\n`));
    await host.change(["mount", ...flags, "-T", `${folder}/fstab`, "--target", fields[1] ?? ""]);
  });
}

export default defineModule({
  args: schema,
  aliases: { name: "path" },
  async run(context) {
    const { args, host, task } = context;
    const { path, state, src, fstype, opts } = args;
    if (args.opts_no_log && opts) task.hide(opts);
    for (const [, password = ""] of opts?.matchAll(/(?:^|,)(?:pass(?:word2?)?|secret)=([^,]+)/g) ?? [])
      task.hide(password);
    const real = (await host.script(sh`readlink -m -- ${path}`)).stdout.replace(/\n$/, "");
    const mounted = ((await host.read("/proc/self/mounts")) ?? "")
      .split("\n")
      .map((line) => line.split(" "))
      .findLast(([, point]) => point === escaped(real).replaceAll("\\046", "&"));
    const table = flagsFor({ "-T": args.fstab !== "/etc/fstab" && args.fstab });
    async function remount(options?: string): Promise<unknown> {
      if (!options || !task.holdsSecret(options))
        return host.change(["mount", "-o", ["remount", options ?? []].flat().join(), ...table, "--", path]);
      // As mount does, this adds to the options in fstab, or else to those in force.
      const listed = splitLines((await host.read(args.fstab)) ?? "").map((line) => line.trim().split(/\s+/));
      const [source = "", , type = "", old = ""] =
        listed.find(([first, point]) => !first?.startsWith("#") && point === escaped(path)) ??
        mounted ??
        fail(`${path} is not mounted`);
      return mountPrivately(context, [unescaped(source), real, type, `${unescaped(old)},${options}`], "-o", "remount");
    }
    if (state === "present" || state === "absent_from_fstab" || state === "absent")
      await editTable(context, state === "present");
    if ((state === "unmounted" || state === "absent") && mounted) await host.change(["umount", "--", path]);
    // rmdir leaves a folder that holds anything.
    if (state === "absent" && host.changed && (await host.stat(path))) await host.change(["rmdir", "--", path]);
    if (state === "remounted") await remount(opts);
    if (state === "ephemeral") {
      if (mounted && mounted[0] !== escaped(needed(src, "src")) && !/\bbind\b/.test(opts ?? ""))
        fail(`${path} is mounted already, from another source`);
      await host.makeFolder(path);
      await (mounted
        ? remount(opts)
        : mountPrivately(context, [needed(src, "src"), real, needed(fstype, "fstype"), opts || "defaults"]));
    }
    if (state === "mounted") {
      if (!(await host.stat(path))) await host.makeFolder(path);
      const { changed, undo } = await editTable(context, true);
      try {
        if (!mounted) await host.change(["mount", ...table, "--", path]);
        else if (changed) await remount();
      } catch (error) {
        // An entry that cannot be mounted could keep the host from starting.
        if (changed) await undo();
        throw error;
      }
    }
    return { name: path, src, fstype, opts, fstab: args.fstab };
  },
});

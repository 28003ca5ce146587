import { lstatSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { basename, join, posix } from "node:path";
import type { output } from "zod/mini";
import { isFolder } from "../../core/files.ts";
import { sh } from "../../hosts/script.ts";
import { dumpJson } from "../../jinja/filters/json.ts";
import { fromData } from "../../jinja/values/convert.ts";
import { needed, onlyOneOf, textOf } from "../module/arguments.ts";
import { defineModule, fail, type ModuleContext, type Result } from "../module/define.ts";
import { deliver } from "../module/deliver.ts";
import type { ModuleHost } from "../module/host.ts";
import * as p from "../module/parameters.ts";

const schema = p.object({
  dest: p.path,
  src: p.maybeText,
  content: p.optional(p.data),
  remote_src: p.off,
  force: p.on,
  follow: p.off,
  local_follow: p.maybeFlag,
  decrypt: p.on,
  checksum: p.maybeText,
  directory_mode: p.mode,
  ...p.WRITE_PARAMETERS,
});
type Context = ModuleContext<output<typeof schema>>;

/** Whether a folder's name stands for what is in it. */
const namesContents = (src: string): boolean => /\/\.?$/.test(src);

async function copyLink(host: ModuleHost, target: string, path: string): Promise<void> {
  if ((await host.script(sh`readlink -n -- ${path}`)).stdout !== target)
    await host.alter(`link ${path}`, sh`ln -s -f -T -- ${target} ${path}`);
}

function localFile({ args, host, task }: Context, source: string, dest: string): Promise<Result> {
  const mode = args.mode === "preserve" ? statSync(source).mode & 0o7777 : args.mode;
  const bytes = task.readFile(source, args);

  return deliver(host, bytes, basename(source), { ...args, dest, mode });
}

/** A folder that is there already keeps its mode. */
async function makeFolder({ args, host }: Context, path: string, mode = args.directory_mode): Promise<void> {
  const found = await host.look(path, { follow: true });
  if (!found.stat) await host.makeFolder(path, { owner: args.owner, group: args.group, mode }, found);
}

/** Says whether there is any file or link in it, at any depth. */
async function localFolder(context: Context, source: string, dest: string): Promise<boolean> {
  const { args, host } = context;
  await makeFolder(context, dest);
  let hasFiles = false;
  for (const name of readdirSync(source).sort()) {
    const [from, to] = [join(source, name), posix.join(dest, name)];
    const isLink =
      lstatSync(from).isSymbolicLink() &&
      (context.args.local_follow === false || !statSync(from, { throwIfNoEntry: false }));
    if (isLink) await copyLink(context.host, readlinkSync(from), to);
    else if (!isFolder(from)) await localFile(context, from, to);
    else if (!(await localFolder(context, from, to))) {
      // As in Ansible, a folder with no files gets its owner and mode even if it was there already.
      await host.makeFolder(to, { owner: args.owner, group: args.group, mode: args.directory_mode });
      continue;
    }
    hasFiles = true;
  }
  return hasFiles;
}

async function remote(context: Context, src: string): Promise<Result> {
  const { args, host } = context;
  const { stat, sha1, path } = await host.look(src, { follow: true, read: "sha1" });
  if (!stat) fail(`Source ${src} not found`);
  if (sha1)
    return {
      src,
      ...(await deliver(host, { path, sha1 }, posix.basename(src), {
        ...args,
        mode: args.mode === "preserve" ? stat.mode : args.mode,
      })),
    };
  const dest = namesContents(src) ? args.dest : posix.join(args.dest, posix.basename(src));
  const top = (await host.stat(args.dest)) ? dest : args.dest;
  await makeFolder(context, dest, args.directory_mode ?? stat.mode);
  for (const [name, entry] of await host.list(path)) {
    const [from, to] = [posix.join(path, name), posix.join(dest, name)];
    const found =
      entry.type === "directory" ? undefined : await host.look(from, { follow: args.local_follow, read: "sha1" });
    if (!found) await makeFolder(context, to, args.directory_mode ?? entry.mode);
    else if (found.sha1) {
      // A file that is the same already keeps its mode.
      const isSame = (await host.look(to, { follow: true, read: "sha1" })).sha1 === found.sha1;
      const mode = isSame ? undefined : found.stat?.mode;
      await deliver(host, { path: found.path, sha1: found.sha1 }, undefined, { ...args, dest: to, mode });
    } else if (entry.type === "link") await copyLink(host, (await host.script(sh`readlink -n -- ${from}`)).stdout, to);
  }
  // As in Ansible, the mode is for the destination alone, and not for what is in it.
  if (args.mode !== undefined && (await host.stat(top)))
    await host.setAttributes(top, { mode: args.mode === "preserve" ? stat.mode : args.mode });
  return { src, dest: args.dest };
}

export default defineModule({
  args: schema,
  async run(context) {
    const { args, host, task } = context;
    const { content, dest } = args;
    onlyOneOf(args, "src", "content");
    if (content !== undefined) {
      if (dest.endsWith("/")) fail("can not use content with a dir as dest");
      const text = content instanceof Map || Array.isArray(content) ? dumpJson(fromData(content)) : textOf(content);
      return deliver(host, Buffer.from(content instanceof Uint8Array ? content : Buffer.from(text)), undefined, args);
    }
    const src = needed(args.src || undefined, "src or content");
    if (args.remote_src) return remote(context, await host.expand(src));
    const source = task.findFile("files", src);
    if (!isFolder(source)) return localFile(context, source, dest);
    await localFolder(context, source, namesContents(src) ? dest : posix.join(dest, basename(source)));
    return { src: source, dest };
  },
});

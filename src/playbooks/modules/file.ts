import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import type { output } from "zod/mini";
import { messageOf } from "../../core/errors.ts";
import { sh } from "../../hosts/script.ts";
import { strftime } from "../../jinja/time/strftime.ts";
import { strptime } from "../../jinja/time/strptime.ts";
import { needed } from "../module/arguments.ts";
import { defineModule, fail, type ModuleContext, type Result } from "../module/define.ts";
import { describeFile } from "../module/file-stat.ts";
import type { Found, ModuleHost } from "../module/host.ts";
import * as p from "../module/parameters.ts";

const TIME_FORMAT = p.fallback(p.text, "%Y%m%d%H%M.%S");

const schema = p.object({
  path: p.path,
  state: p.optional(p.choice(["absent", "directory", "file", "hard", "link", "touch"])),
  src: p.maybePath,
  recurse: p.off,
  force: p.off,
  follow: p.on,
  access_time: p.maybeText,
  access_time_format: TIME_FORMAT,
  modification_time: p.maybeText,
  modification_time_format: TIME_FORMAT,
  ...p.FILE_PARAMETERS,
});
type Args = output<typeof schema>;

function localTime(text: string, format: string): string {
  try {
    return strftime("%Y-%m-%d %H:%M:%S", strptime(text, format), undefined);
  } catch (error) {
    return fail(`cannot read the time ${text}: ${messageOf(error)}`);
  }
}

/** A time is read in the host's zone. */
async function setTimes(host: ModuleHost, { path, stat }: Found, args: Args, fallback = "preserve"): Promise<void> {
  const times = [
    ["-a", args.access_time ?? fallback, args.access_time_format, stat?.atime],
    ["-m", args.modification_time ?? fallback, args.modification_time_format, stat?.mtime],
  ] as const;
  for (const [flag, wanted, format, found] of times) {
    if (wanted === "preserve") continue;
    const time = wanted === "now" ? wanted : localTime(wanted, format);
    if (time !== "now" && Number((await host.script(sh`date -d ${time} +%s`)).stdout) === found) continue;
    await host.alter(`set the times of ${path}`, sh`touch -c -h ${flag} ${time !== "now" && ["-d", time]} -- ${path}`);
  }
}

async function adjust(host: ModuleHost, found: Found, args: Args, times?: string): Promise<void> {
  if (!found.stat) return;
  await host.setAttributes(found.path, args, found.stat);
  await setTimes(host, found, args, times);
}

async function ensureFolder({ args, host }: ModuleContext<Args>, found: Found): Promise<void> {
  await host.makeFolder(args.path, args, found);
  await setTimes(host, found, args);
  if (!args.recurse || !found.stat) return;
  for (const [name, stat] of await host.list(found.path, { follow: args.follow })) {
    const entry = { path: posix.join(found.path, name), stat };
    await adjust(host, entry, args);
    if (stat.type === "link" && args.follow) await adjust(host, await host.look(entry.path, { follow: true }), args);
  }
}

async function ensureLink({ args, host, check }: ModuleContext<Args>, isHard: boolean): Promise<Result> {
  const { force } = args;
  const isInFolder =
    isHard && args.src !== undefined && (await host.stat(args.path, { follow: true }))?.type === "directory";
  const path = isInFolder ? posix.join(args.path, posix.basename(args.src ?? "")) : args.path;
  const old = await host.stat(path);
  const oldTarget = old?.type === "link" ? (await host.script(sh`readlink -n -- ${path}`)).stdout : undefined;
  const src = needed(args.src ?? (isHard ? undefined : oldTarget), "src");
  const source = await host.stat(isHard || src.startsWith("/") ? src : `${posix.dirname(path)}/${src}`, {
    follow: true,
  });
  if (!source && (isHard || !force))
    fail(`src file does not exist${isHard ? "" : ', use "force=yes" if you really want to create the link'}: ${src}`, {
      path,
      src,
    });
  const isRight = isHard ? old?.inode === source?.inode && old?.dev === source?.dev : oldTarget === src;
  if (!isRight) {
    if (old && !force && (isHard || old.type !== "link"))
      fail(`refusing to replace the ${old.type} ${path} with a link, unless force is set`, { path });
    if (old?.type === "directory" && (await host.list(path, { depth: 1 })).size > 0)
      fail(`the directory ${path} is not empty, refusing to convert it`, { path });
    host.noteDiff(path, oldTarget ? { src: oldTarget } : { state: old?.type ?? "absent" }, {
      state: isHard ? "hard" : "link",
      src,
    });
    const draft = `${path}.specwave-${randomBytes(6).toString("hex")}`;
    await host.alter(
      `link ${path}`,
      sh`${old?.type === "directory" && sh`rmdir -- ${path}`}
      ln ${!isHard && "-s"} -f -T -- ${src} ${draft}; mv -f -T -- ${draft} ${path}`,
    );
  }
  if (isRight || !check) await adjust(host, await host.look(path, { follow: args.follow }), args);
  return { dest: path, src };
}

export default defineModule({
  args: schema,
  aliases: { dest: "path", name: "path" },
  async run(context) {
    const { args, host, check } = context;
    const { path } = args;
    if (path === "") fail("path is empty");
    if (args.state === "absent") {
      await host.remove(path);
      return { path, state: "absent" };
    }
    let found = await host.look(path, { follow: args.follow });
    const isFolder = found.stat?.type === "directory" || (!found.stat && args.recurse);
    const state =
      args.state ??
      (isFolder ? "directory" : found.stat?.type === "link" || (args.src && found.path !== path) ? "link" : "file");
    if (args.recurse && state !== "directory") fail("recurse option requires state to be 'directory'", { path });
    if (args.src !== undefined && state !== "link" && state !== "hard")
      fail("src option requires state to be 'link' or 'hard'", { path });
    let result: Result = { path };
    if (state === "directory") {
      await ensureFolder(context, found);
      return { path: found.path, ...describeFile(host.changed ? await host.stat(found.path) : found.stat) };
    }
    if (state === "link" || state === "hard") result = await ensureLink(context, state === "hard");
    else if (state === "touch") {
      const isNew = !found.stat;
      if (isNew) {
        host.noteDiff(path, { state: "absent" }, { state: "touch" });
        await host.alter(`touch ${path}`, sh`touch -- ${path}`);
        if (!check) found = await host.look(path, { follow: args.follow });
      }
      await adjust(host, found, args, "now").catch(async (error) => {
        // An empty file of the wrong owner would pass for finished work in the next run.
        if (isNew) await host.remove(found.path);
        throw error;
      });
      result = { dest: path };
    } else if (!found.stat || found.stat.type === "directory" || found.stat.type === "link") {
      fail(`file (${path}) is ${found.stat?.type ?? "absent"}, cannot continue`, {
        path,
        state: found.stat?.type ?? "absent",
      });
    } else await adjust(host, found, args);
    const isKnown = !host.changed && found.path === path;
    return {
      ...result,
      ...describeFile(isKnown && result.path ? found.stat : await host.stat(String(result.dest ?? path))),
    };
  },
});

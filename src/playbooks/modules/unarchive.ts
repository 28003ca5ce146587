import { basename, posix } from "node:path";
import type { output } from "zod/mini";
import { sh } from "../../hosts/script.ts";
import { refuseOptions } from "../module/arguments.ts";
import { defineModule, fail, type ModuleContext, type Result } from "../module/define.ts";
import { describeFile } from "../module/file-stat.ts";
import type { ModuleHost } from "../module/host.ts";
import { download } from "../module/http.ts";
import { mergeFolder } from "../module/merge-folder.ts";
import * as p from "../module/parameters.ts";
import { linesOf } from "../module/shell.ts";

const schema = p.object({
  src: p.text,
  dest: p.path,
  remote_src: p.maybeFlag,
  copy: p.maybeFlag,
  creates: p.maybePath,
  list_files: p.off,
  keep_newer: p.off,
  exclude: p.noItems,
  include: p.noItems,
  extra_opts: p.noItems,
  validate_certs: p.on,
  decrypt: p.on,
  io_buffer_size: p.maybeWhole,
  ...p.FILE_PARAMETERS,
});
type Args = output<typeof schema>;

/** What an archive holds, whether the destination differs from that, and the command that unpacks it. */
interface Survey {
  readonly files: string[];
  readonly differs: boolean;
  unpack(into: string): string[];
}

const GZIP_START = 0x1f;

/** These options say how to treat what is there already, or where to write, so the program must see the real place. */
const IN_PLACE = {
  tar: /^(-[kPCU]|--(keep-|skip-old|(no-)?overwrite|recursive-unlink|unlink-first|backup|absolute-names|directory))/,
  zip: /^-[a-zA-Z]*[nufB]/,
};

async function surveyTar(host: ModuleHost, file: string, args: Args): Promise<Survey> {
  const tar = (folder: string, ...action: string[]): string[] => [
    ...["tar", ...action, "-C", folder, ...args.extra_opts, ...args.exclude.map((each) => `--exclude=${each}`)],
    ...["--force-local", "-f", file, "--", ...args.include],
  ];
  const files = linesOf(
    await host.output(tar(args.dest, "--list", "--show-transformed-names", "--quoting-style=literal")),
  ).map((name) => name.replace(/^\/+/, ""));
  const { stdout, stderr } = await host.run(tar(args.dest, "--diff"));
  const isRoot = (await host.link.identity()).uid === 0;
  const kinds = [
    ...[
      "Size differs",
      "Contents differ",
      "Symlink differs",
      "File type differs",
      "No such file or directory",
      "Not linked to",
    ],
    ...(args.keep_newer ? [] : ["Mod time differs"]),
    ...(isRoot && !args.owner ? ["Uid differs"] : []),
    ...(isRoot && !args.group ? ["Gid differs"] : []),
    ...(args.mode === undefined ? ["Mode differs"] : []),
  ];
  const differs = linesOf(stdout + stderr).some(
    (line) => kinds.some((kind) => line.includes(`: ${kind}`)) && !/^(tar: )?: /.test(line),
  );
  return {
    files,
    differs,
    unpack: (into) => tar(into, "--extract", ...(args.keep_newer ? ["--keep-newer-files"] : [])),
  };
}

/** It is unpacked aside, since unzip cannot compare. */
async function surveyZip(host: ModuleHost, file: string, args: Args, aside: string): Promise<Survey> {
  refuseOptions("a zip's src, include or exclude", [file, ...args.include, ...args.exclude]);
  const unzip = (dest: string, ...flags: string[]): string[] => [
    ...["unzip", "-q", "-o", ...flags, ...args.extra_opts, file, ...args.include],
    ...(args.exclude.length > 0 ? ["-x", ...args.exclude] : []),
    ...["-d", dest],
  ];
  await host.output(unzip(aside));
  const entries = await host.list(aside);
  let differs = false;
  for (const [name, stat] of entries) {
    const found = await host.look(posix.join(args.dest, name), { read: "sha1" });
    if (args.keep_newer && found.stat && found.stat.mtime >= stat.mtime) continue;
    differs =
      found.stat?.type !== stat.type ||
      (stat.type === "file" && args.mode === undefined && found.stat.mode !== stat.mode);
    differs ||= found.sha1 !== (await host.look(`${aside}/${name}`, { read: "sha1" })).sha1;
    if (differs) break;
  }
  const files = [...entries].map(([name, { type }]) => (type === "directory" ? `${name}/` : name));
  return { files, differs, unpack: (into) => unzip(into, ...(args.keep_newer ? ["-u"] : [])) };
}

/** An archive that breaks off, or a disk that fills up, leaves the destination as it was. */
async function install({ args, host, check }: ModuleContext<Args>, survey: Survey, isZip: boolean): Promise<unknown> {
  const { dest } = args;
  if (check || args.extra_opts.some((option) => IN_PLACE[isZip ? "zip" : "tar"].test(option)))
    return host.change(survey.unpack(dest));
  // unzip leaves a folder that is there already as it is.
  const named = isZip ? [] : survey.files.filter((name) => name.endsWith("/"));
  const merge = {
    named: new Set(named.map((name) => posix.normalize(name).slice(0, -1))),
    keepsNewer: args.keep_newer,
  };
  const isWritable = (await host.script(sh`[ -w ${dest} ]`)).rc === 0;
  return host.inTemporaryFolder(
    async (folder) => {
      const aside = `${folder}/unpacked`;
      await host.output(["mkdir", "--", aside]);
      await host.output(survey.unpack(aside));
      await mergeFolder(host, aside, dest, merge);
    },
    isWritable ? dest : undefined,
  );
}

async function unpack(context: ModuleContext<Args>, file: string, work: string): Promise<Result> {
  const { args, host, check } = context;
  const { rc, bytes } = await host.script(sh`head -c 2 -- ${file}`);
  if (rc !== 0) fail(`Source '${args.src}' does not exist, or cannot be read`);
  const isZip = bytes.toString() === "PK";
  if (!(await host.which(isZip ? "unzip" : "tar"))) fail(`the host needs ${isZip ? "unzip" : "tar"} for this archive`);
  const survey = isZip ? await surveyZip(host, file, args, `${work}/unpacked`) : await surveyTar(host, file, args);
  const { files, differs } = survey;
  if (differs) await install(context, survey, isZip);
  if (
    !(check && differs) &&
    [args.mode, args.owner, args.group, args.attributes, args.seuser, args.serole, args.setype, args.selevel].some(
      (each) => each !== undefined,
    )
  ) {
    const names = new Set(
      files.flatMap((name) => [name.split("/")[0] ?? "", name]).map((name) => posix.normalize(name).replace(/\/$/, "")),
    );
    for (const name of names) {
      const { stat, path } = await host.look(posix.join(args.dest, name));
      if (stat && !name.startsWith("..")) await host.setAttributes(path, args, stat);
    }
  }
  return {
    src: args.src,
    dest: args.dest,
    handler: isZip ? "ZipArchive" : bytes[0] === GZIP_START ? "TgzArchive" : "TarArchive",
    files: args.list_files ? files : undefined,
    ...describeFile(await host.stat(args.dest)),
  };
}

export default defineModule({
  args: schema,
  async run(context) {
    const { args, host, task } = context;
    const { src, dest, creates } = args;
    if (creates && (await host.stat(creates, { follow: true })))
      return { skipped: true, msg: `skipped, since ${creates} exists` };
    if ((await host.stat(dest, { follow: true }))?.type !== "directory") fail(`dest '${dest}' must be an existing dir`);
    const isRemote = args.remote_src ?? args.copy === false;
    return host.inTemporaryFolder(async (work) => {
      if (isRemote && !src.includes("://")) return unpack(context, await host.expand(src), work);
      const file = `${work}/archive-${basename(src)
        .replace(/[^\w.-]/g, "_")
        .slice(-100)}`;
      if (isRemote) await download(host, { url: src, validate_certs: args.validate_certs }, file);
      else await host.upload(file, task.readFile(task.findFile("files", src), args));
      return unpack(context, file, work);
    });
  },
});

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { tryUnescape } from "../../ansible/python-literal.ts";
import { defineModule, fail } from "../module/define.ts";
import { pattern } from "../module/edit.ts";
import { describeFile } from "../module/file-stat.ts";
import { md5Of } from "../module/host.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({
    src: p.text,
    dest: p.path,
    delimiter: p.maybeText,
    regexp: p.maybeText,
    ignore_hidden: p.off,
    remote_src: p.on,
    decrypt: p.on,
    ...p.WRITE_PARAMETERS,
  }),
  async run({ args, host, task }) {
    const src = args.remote_src ? await host.expand(args.src) : task.findFile("files", args.src);
    if (args.remote_src && (await host.stat(src, { follow: true }))?.type !== "directory")
      fail(`Source (${src}) is not a directory`);
    const names = args.remote_src ? [...(await host.list(src, { depth: 1 })).keys()] : readdirSync(src).sort();
    const read = async (path: string): Promise<Buffer | undefined> =>
      args.remote_src
        ? (await host.look(path, { follow: true, read: "content" })).content
        : statSync(path).isFile()
          ? task.readFile(path, args)
          : undefined;
    const delimiter = args.delimiter && (tryUnescape(args.delimiter) ?? args.delimiter).replace(/(?<!\n)$/, "\n");
    const parts: Buffer[] = [];
    for (const name of names) {
      if ((args.ignore_hidden && name.startsWith(".")) || (args.regexp && !pattern(args.regexp).search(name))) continue;
      const fragment = await read(join(src, name));
      if (!fragment) continue;
      if (parts.length > 0) parts.push(Buffer.from((parts.at(-1)?.at(-1) === 10 ? "" : "\n") + (delimiter ?? "")));
      parts.push(fragment);
    }
    const content = Buffer.concat(parts);
    const { sha1, stat, backup } = await host.overwrite(args.dest, content, args);
    return {
      src,
      dest: args.dest,
      checksum: sha1,
      md5sum: md5Of(content),
      backup_file: backup,
      msg: "OK",
      ...describeFile(stat),
    };
  },
});

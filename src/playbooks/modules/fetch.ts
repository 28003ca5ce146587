import { existsSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { expandUser } from "../../ansible/filters/paths.ts";
import { isFolder, rewriteFiles } from "../../core/files.ts";
import { defineModule, fail } from "../module/define.ts";
import { md5Of } from "../module/host.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({ src: p.path, dest: p.text, flat: p.off, fail_on_missing: p.on, validate_checksum: p.on }),
  async run({ args, host, check, task }) {
    if (check) return { skipped: true, msg: "fetch cannot predict in check mode" };
    const { src } = args;
    const { content, sha1 } = await host.look(src, { follow: true, read: "content" });
    if (!content) {
      const msg = "the remote file does not exist, or is no regular file, not transferring";
      return args.fail_on_missing ? fail(msg, { file: src }) : { msg: `${msg}, ignored`, file: src };
    }
    const base = resolve(task.playbookDir, expandUser(args.dest));
    // A name from the host cannot lead out of `dest`.
    const dest = !args.flat
      ? join(base, join("/", task.hostName), join("/", src))
      : args.dest.endsWith("/")
        ? join(base, basename(src))
        : base;
    if (isFolder(dest))
      fail("dest is an existing directory, use a trailing slash if you want to fetch src into that directory");
    const changed = !existsSync(dest) || !readFileSync(dest).equals(content);
    if (changed) rewriteFiles([{ path: dest, content, mode: 0o666 }]);
    return {
      changed,
      dest,
      file: src,
      checksum: sha1,
      md5sum: md5Of(content),
      remote_checksum: changed ? sha1 : undefined,
    };
  },
});

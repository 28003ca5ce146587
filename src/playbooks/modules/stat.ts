import { sh } from "../../hosts/script.ts";
import { defineModule } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { ALGORITHM, statFields } from "../module/stat-fields.ts";

const ATTRIBUTES: Readonly<Record<string, string>> = {
  ...{
    A: "noatime",
    a: "append",
    c: "compressed",
    C: "nocow",
    d: "nodump",
    D: "dirsync",
    e: "extents",
    E: "encrypted",
  },
  ...{ h: "blocksize", i: "immutable", I: "indexed", j: "journalled", N: "inline", s: "zero", S: "synchronous" },
  ...{ t: "notail", T: "blockroot", u: "undelete", X: "compressedraw", Z: "compresseddirty" },
};

export default defineModule({
  args: p.object({
    path: p.path,
    follow: p.off,
    get_checksum: p.on,
    checksum_algorithm: ALGORITHM,
    get_mime: p.on,
    get_attributes: p.on,
    get_selinux_context: p.onlyOff,
  }),
  aliases: {
    ...{ dest: "path", name: "path", checksum: "checksum_algorithm", checksum_algo: "checksum_algorithm" },
    ...{
      mime: "get_mime",
      mime_type: "get_mime",
      "mime-type": "get_mime",
      attr: "get_attributes",
      attributes: "get_attributes",
    },
  },
  async run({ args, host }) {
    const { stat, path } = await host.look(args.path, args);
    if (!stat) return { stat: { exists: false } };
    const isLink = stat.type === "link";
    const { stdout } = await host.script(sh`set +e; p=${path}
      for test in r w x; do if [ -$test "$p" ]; then printf $test; fi; done; printf '\0'
      ${stat.type === "file" && args.get_checksum && sh`${`${args.checksum_algorithm}sum`} <"$p"`}
      printf '\0'
      ${args.get_mime && sh`file --brief --mime-type --mime-encoding -- ${args.path}`}
      printf '\0'
      ${args.get_attributes && sh`lsattr -vd -- "$p"`}
      printf '\0'
      ${isLink && sh`readlink -z -- "$p"; readlink -z -m -- "$p"`}`);
    const [access = "", sum = "", mime = "", listed = "", target, source] = stdout.split("\0");
    const [, mimetype = "unknown", charset = "unknown"] = /^(\S+); charset=(\S+)/.exec(mime) ?? [];
    const [, version = null, letters = ""] = /^\s*(\d+) +(\S+)/.exec(listed) ?? [];
    const flags = letters.replaceAll("-", "");
    return {
      stat: {
        exists: true,
        ...statFields(args.path, stat),
        ...{ blocks: stat.blocks, block_size: stat.blockSize },
        ...{ readable: access.includes("r"), writeable: access.includes("w"), executable: access.includes("x") },
        checksum: /^\w+/.exec(sum)?.[0],
        ...(isLink && { lnk_target: target, lnk_source: source }),
        ...(args.get_mime && { mimetype, charset }),
        ...(args.get_attributes && {
          version,
          attr_flags: flags,
          attributes: [...flags].flatMap((flag) => ATTRIBUTES[flag] ?? []),
        }),
      },
    };
  },
});

import { posix } from "node:path";
import { defineModule, fail } from "../module/define.ts";
import { describeFile } from "../module/file-stat.ts";
import type { ModuleHost } from "../module/host.ts";
import { fetchBytes, fetchTo, HTTP_PARAMETERS, nameFor, unlessSame } from "../module/http.ts";
import type { Request } from "../module/http-message.ts";
import * as p from "../module/parameters.ts";
import { linesOf } from "../module/shell.ts";
import { checksumOf } from "../module/stat-fields.ts";

/** The sum may be given by the URL of a file such as `sha256sum` writes. */
async function wantedSum(
  host: ModuleHost,
  checksum: string,
  request: Request,
): Promise<{ algorithm: string; sum: string }> {
  const [, algorithm = "", given = ""] =
    /^(md5|sha1|sha224|sha256|sha384|sha512):(.+)$/is.exec(checksum) ??
    fail("checksum must be ALGORITHM:SUM or ALGORITHM:URL");
  let sum: string | undefined = given;
  if (/^\w+:\/\//.test(given)) {
    const name = posix.basename(new URL(request.url).pathname);
    const rows = linesOf((await fetchBytes(host, { ...request, url: given })).toString()).map((line) =>
      line
        .trim()
        .replace(/^\w+ \((.*)\) = (\w+)$/, "$2 $1")
        .split(/\s+/),
    );
    sum = rows.find(
      ([, file]) => file?.replace(/^\*?(\.\/)?/, "") === name || (file === undefined && rows.length === 1),
    )?.[0];
    if (sum === undefined) fail(`Unable to find a checksum for file '${name}' in '${given}'`);
  }
  return { algorithm: algorithm.toLowerCase(), sum: sum.replace(/\W/g, "").toLowerCase() };
}

export default defineModule({
  args: p.object({
    ...HTTP_PARAMETERS,
    dest: p.path,
    checksum: p.maybeText,
    timeout: p.fallback(p.whole, 10),
    tmp_dest: p.maybePath,
    backup: p.off,
    ...p.FILE_PARAMETERS,
  }),
  aliases: { username: "url_username", password: "url_password" },
  secrets: ["url_password"],
  async run({ args, host, check }) {
    const { url } = args;
    const wanted = args.checksum ? await wantedSum(host, args.checksum, args) : undefined;
    const found = await host.look(args.dest, { follow: true });
    const old = found.stat?.type === "file" ? found.stat : undefined;
    const keep = async (msg: string, status_code?: number) => {
      await host.setAttributes(found.path, args, old);
      return { url, dest: args.dest, msg, status_code, ...describeFile(await host.stat(found.path)) };
    };
    if (old && wanted && !args.force && (await checksumOf(host, found.path, wanted.algorithm)) === wanted.sum)
      return keep("file already exists");
    const since = old && !wanted && !args.force && unlessSame(old);
    return host.inTemporaryFolder(async (folder) => {
      const path = `${folder}/download`;
      const response = await fetchTo(host, { ...args, headers: { ...since, ...args.headers } }, path);
      const { status, reason } = response;
      if (status === 304 && old) return keep("HTTP Error 304: Not Modified", status);
      if (status !== 200)
        fail(`Request failed: ${status < 0 ? "" : `${status} `}${reason}`, {
          url,
          dest: args.dest,
          status_code: status,
          response: reason,
        });
      const dest = found.stat?.type === "directory" ? posix.join(args.dest, nameFor(response)) : args.dest;
      const got = wanted && (await checksumOf(host, path, wanted.algorithm));
      if (wanted && got !== wanted.sum)
        fail(`The checksum for ${dest} did not match ${wanted.sum}; it was ${got}.`, { url, dest });
      const before = await host.look(dest, { follow: true, read: "sha1" });
      const { sha1, stat, backup } = await host.overwrite(
        dest,
        { path, sha1: (await checksumOf(host, path, "sha1")) ?? "" },
        args,
        before,
      );
      return {
        url,
        dest,
        msg: `OK (${response.headers["content-length"] ?? "unknown"} bytes)`,
        status_code: status,
        checksum_src: sha1,
        checksum_dest: before.sha1 ?? null,
        md5sum: await checksumOf(host, path, "md5"),
        backup_file: backup,
        ...describeFile(check ? undefined : stat),
      };
    }, args.tmp_dest);
  },
});

import { needed, onlyOneOf } from "../module/arguments.ts";
import { defineModule, fail } from "../module/define.ts";
import { fetchBytes } from "../module/http.ts";
import * as p from "../module/parameters.ts";
import { fingerprintsOf, keyId } from "../module/pgp.ts";

export default defineModule({
  args: p.object({
    id: p.maybeText,
    url: p.maybeText,
    data: p.maybeText,
    file: p.maybePath,
    keyserver: p.maybeText,
    keyring: p.maybePath,
    state: p.presence,
    validate_certs: p.on,
  }),
  async run({ args, host, check }) {
    onlyOneOf(args, "url", "data", "file", "keyserver");
    const { url, data, file, keyserver } = args;
    const aptKey = (...words: string[]): string[] => [
      "apt-key",
      ...(args.keyring ? ["--keyring", args.keyring] : []),
      ...words,
    ];
    const read = async (): Promise<Buffer> =>
      url
        ? fetchBytes(host, { url, validate_certs: args.validate_certs })
        : file
          ? ((await host.readBytes(file)) ?? fail(`${file} does not exist`))
          : Buffer.from(needed(data, "url, data or file"));
    const key = args.id ? undefined : await read();
    const id = keyId(args.id ?? (key && fingerprintsOf(key)[0]) ?? "");
    if (!/^[\dA-F]{8,}$/.test(id)) fail("id must be a key's id or its fingerprint");
    const isThere = async (): Promise<boolean> =>
      new RegExp(`^fpr:.*${id}:$`, "m").test(
        await host.output(aptKey("adv", "--list-public-keys", "--with-fingerprint", "--with-colons")),
      );
    const isWanted = args.state === "present";
    if ((await isThere()) === isWanted) return { id };
    if (!isWanted) await host.change(aptKey("del", id));
    else if (keyserver) await host.change(aptKey("adv", "--no-tty", "--keyserver", keyserver, "--recv", id));
    else await host.change(aptKey("add", "-"), { stdin: key ?? (await read()) });
    if (!check && (await isThere()) !== isWanted)
      fail(`apt-key did not ${isWanted ? "add" : "remove"} the key ${id}: check the id`);
    return { id };
  },
});

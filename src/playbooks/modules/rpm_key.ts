import { defineModule, fail } from "../module/define.ts";
import { fetchBytes } from "../module/http.ts";
import * as p from "../module/parameters.ts";
import { fingerprintsOf, keyId } from "../module/pgp.ts";
import { linesOf } from "../module/shell.ts";

export default defineModule({
  args: p.object({ key: p.text, state: p.presence, fingerprint: p.noItems, validate_certs: p.on }),
  async run({ args, host }) {
    const { key } = args;
    const isId = /^(0x)?[\da-f]{8,}$/i.test(key);
    const bytes = isId
      ? undefined
      : key.includes("://")
        ? await fetchBytes(host, { url: key, validate_certs: args.validate_certs })
        : ((await host.readBytes(key)) ?? fail(`Not a valid key ${key}`));
    const ids = bytes ? fingerprintsOf(bytes) : [keyId(key)];
    const installed = linesOf((await host.run(["rpm", "-q", "gpg-pubkey", "--qf", "%{version}\\n"])).stdout);
    const found = installed.filter((version) => ids.some((id) => id.slice(-8) === keyId(version).slice(-8)));
    if (args.state === "absent") {
      for (const version of found) await host.change(["rpm", "--erase", "--allmatches", `gpg-pubkey-${version}`]);
    } else if (found.length < ids.length) {
      if (!bytes) fail("When importing a key, a valid file must be given");
      if (args.fingerprint.length > 0 && !args.fingerprint.some((each) => ids.includes(keyId(each))))
        fail(`the key's fingerprint is ${ids.join(", ")}, which is not the one given`);
      await host.inTemporaryFolder(async (folder) => {
        await host.upload(`${folder}/key`, bytes);
        await host.change(["rpm", "--import", `${folder}/key`]);
      });
    }
  },
});

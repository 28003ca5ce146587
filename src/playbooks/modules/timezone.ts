import { sh } from "../../hosts/script.ts";
import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({ name: p.text }),
  async run({ args: { name }, host }) {
    const zone = `/usr/share/zoneinfo/${name}`;
    if (name.includes("..") || (await host.stat(zone, { follow: true }))?.type !== "file")
      fail(`given timezone "${name}" is not available`);
    const asked = await host.run(["timedatectl", "show", "--property=Timezone", "--value"]);
    const linked = async (): Promise<string> =>
      (await host.script(sh`readlink /etc/localtime`)).stdout.replace(/.*zoneinfo\//, "");
    const before = (asked.rc === 0 ? asked.stdout : await linked()).trim();
    if (before === name) return;
    host.noteDiff("timezone", `${before}\n`, `${name}\n`);
    if (asked.rc === 0) return void (await host.change(["timedatectl", "set-timezone", name]));
    await host.alter("set the time zone", sh`ln -s -f -T ${zone} /etc/localtime`);
    if (await host.stat("/etc/timezone")) await host.write("/etc/timezone", `${name}\n`, { unsafe_writes: true });
  },
});

import { sh } from "../../hosts/script.ts";
import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";

export default defineModule({
  args: p.object({ name: p.text, use: p.optional(p.choice(["systemd", "debian", "alpine"])) }),
  async run({ args: { name, use }, host }) {
    if (!/^\w[\w.-]{0,63}$/.test(name)) fail(`"${name}" cannot be a host's name`);
    const [current, stored] = [(await host.output(["uname", "-n"])).trim(), (await host.read("/etc/hostname"))?.trim()];
    if (current !== name || stored !== name) {
      host.noteDiff("hostname", `${current === name ? (stored ?? "") : current}\n`, `${name}\n`);
      const hasSystemd = use !== "alpine" && (await host.script(sh`[ -d /run/systemd/system ]`)).rc === 0;
      if (hasSystemd) await host.change(["hostnamectl", "--static", "--transient", "--pretty", "set-hostname", name]);
      else
        await host
          .write("/etc/hostname", `${name}\n`, { unsafe_writes: true })
          .then(() => host.change(["hostname", name]));
    }
    return { name, ansible_facts: { ansible_hostname: name.split(".")[0], ansible_nodename: name } };
  },
});

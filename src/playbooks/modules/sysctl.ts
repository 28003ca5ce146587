import { tryBoolean } from "../../ansible/boolean.ts";
import { needed } from "../module/arguments.ts";
import { defineModule, fail } from "../module/define.ts";
import { asText, openText, splitLines } from "../module/edit.ts";
import * as p from "../module/parameters.ts";

const spaced = (value: string): string => value.trim().split(/\s+/).join(" ");

function settingIn(line: string): [key: string, value: string] | undefined {
  const [, key, value = ""] = /^(?![#;])([^=]*)=(.*)$/.exec(line) ?? [];
  return key === undefined ? undefined : [key.trim(), value.trim()];
}

export default defineModule({
  args: p.object({
    name: p.text,
    value: p.maybeText,
    state: p.presence,
    sysctl_file: p.fallback(p.path, "/etc/sysctl.conf"),
    sysctl_set: p.off,
    reload: p.on,
    ignoreerrors: p.off,
  }),
  aliases: { key: "name", val: "value" },
  async run({ args, host, task }) {
    const name = args.name.trim();
    const given = args.state === "present" ? needed(args.value || undefined, "value").trim() : undefined;
    const flag = given === undefined ? undefined : tryBoolean(given);
    const value = flag === undefined ? given : flag ? "1" : "0";
    if (!/^\w[^\s=]*$/.test(name) || value?.includes("\n")) fail("this is no name and value of a kernel setting");
    const sysctl = ["sysctl", ...(args.ignoreerrors ? ["-e"] : [])];
    const file = await openText(host, args.sysctl_file);
    const lines = splitLines(file.text ?? "").map((line) => line.trim());
    const stored = lines.map(settingIn).findLast((setting) => setting?.[0] === name)?.[1];
    const running =
      value !== undefined && (args.sysctl_set || args.reload)
        ? await host.run(["sysctl", "-e", "-n", name])
        : undefined;
    const isStale =
      running !== undefined &&
      value !== undefined &&
      spaced(running.stdout) !== spaced(value) &&
      !(args.ignoreerrors && running.stdout === "");
    if (isStale && args.sysctl_set) {
      const setting = `${name}=${value}`;
      await (task.holdsSecret(setting)
        ? host.change([...sysctl, "-p", "-"], { stdin: `${setting}\n` })
        : host.change([...sysctl, "-w", setting]));
    }
    if (stored !== value) {
      // Each setting is written once, where it first stood, with the value that counts.
      const settings = new Map([
        ...lines.flatMap((line) => [settingIn(line)].filter((each) => each !== undefined)),
        [name, value] as const,
      ]);
      const edited = [...lines, `${name}=`].flatMap((line) => {
        const key = settingIn(line)?.[0];
        const text = key === undefined ? line : settings.get(key) === undefined ? [] : `${key}=${settings.get(key)}`;
        settings.delete(key ?? "");
        return text;
      });
      await file.save(asText(edited));
    }
    if ((host.changed || isStale) && args.reload) await host.change([...sysctl, "-p", args.sysctl_file]);
  },
});

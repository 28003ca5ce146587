import { literally } from "../../core/regexp.ts";
import { defineModule, fail } from "../module/define.ts";
import { openText } from "../module/edit.ts";
import * as p from "../module/parameters.ts";
import { linesOf } from "../module/shell.ts";

/** `locale -a` spells `UTF-8` as `utf8`. */
const canonical = (name: string): string =>
  name.replace(/\.[^@]+/, (charset) => charset.toLowerCase().replaceAll("-", ""));

export default defineModule({
  args: p.object({ name: p.list, state: p.presence }),
  async run({ args: { name: names, state }, host, check, task }) {
    const file = await openText(host, "/etc/locale.gen");
    let text = file.text ?? fail('/etc/locale.gen is missing. Is the package "locales" installed?');
    const present = linesOf(await host.output(["locale", "-a"])).map(canonical);
    const due = names.filter((name) => present.includes(canonical(name)) !== (state === "present"));
    const supported = `${await host.read("/usr/share/i18n/SUPPORTED")}\n${(await host.read("/usr/local/share/i18n/SUPPORTED")) ?? ""}`;
    for (const name of due) {
      const line = new RegExp(`^#? *(${literally(name)} \\S+)[ \\t]*$`, "gm");
      const entry =
        new RegExp(line).exec(supported)?.[1] ?? fail(`The locale ${name} is not available on this system.`);
      const wanted = state === "present" ? entry : `# ${entry}`;
      text = line.test(text) ? text.replace(line, wanted) : `${text}${wanted}\n`;
    }
    // Ansible's check mode says ok here. A preview must tell, or the playbook would never run for the locale.
    if (due.length > 0 && (!check || task.isPreview)) await file.save(text).then(() => host.change(["locale-gen"]));
    return { name: names, mechanism: "glibc" };
  },
});

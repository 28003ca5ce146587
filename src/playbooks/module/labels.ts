import { type Script, sh } from "../../hosts/script.ts";
import { lack } from "./define.ts";
import type { Attributes } from "./file-stat.ts";
import { type HostShell, orFail } from "./shell.ts";

/** The commands that give a file its SELinux context and its `chattr` flags. Without SELinux, a context means nothing. */
export async function labelChanges(host: HostShell, path: string, wanted: Attributes): Promise<Script[]> {
  const scripts: Script[] = [];
  const parts = [wanted.seuser, wanted.serole, wanted.setype, wanted.selevel];
  if (parts.some(Boolean) && (await host.link.identity()).hasSelinux) {
    if (parts.includes("_default")) lack("the SELinux context _default");
    const found = orFail(
      await host.script(sh`stat -c %C -- ${path}`),
      `cannot read the context of ${path}`,
    ).stdout.trim();
    const [user, role, type, ...level] = found.split(":");
    const context = [user, role, type, level.join(":")]
      .map((part, index) => parts[index] || part)
      .filter(Boolean)
      .join(":");
    if (context !== found) scripts.push(sh`chcon -h ${context} -- ${path}`);
  }
  if (wanted.attributes) {
    const [, operator, flags = ""] = /^([-+=]?)(.*)$/s.exec(wanted.attributes) ?? [];
    const listed = orFail(await host.script(sh`lsattr -d -- ${path}`), `cannot read the attributes of ${path}`).stdout;
    const found = listed.split(" ")[0]?.replaceAll("-", "") ?? "";
    const isMet = [...flags].every((flag) => found.includes(flag) !== (operator === "-"));
    const hasOthers = !/[-+]/.test(operator ?? "") && [...found].some((flag) => flag !== "e" && !flags.includes(flag));
    if (!isMet || hasOthers)
      scripts.push(sh`chattr ${(operator || "=") + flags} ${path.startsWith("/") ? path : `./${path}`}`);
  }
  return scripts;
}

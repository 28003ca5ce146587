import { posix } from "node:path";
import { trySplitWords } from "../../core/words.ts";
import { sh } from "../../hosts/script.ts";
import { onlyOneOf, refuseOptions } from "../module/arguments.ts";
import { defineModule, fail } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { withoutSecrets } from "../module/pip-secrets.ts";
import { refuseLogins } from "../module/shell.ts";

const STATES = {
  present: ["install"],
  latest: ["install", "-U"],
  forcereinstall: ["install", "-U", "--force-reinstall"],
  absent: ["uninstall", "-y"],
};
const wordsOf = (text = ""): string[] => trySplitWords(text) ?? fail("a quote is never closed");
const canonical = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "-");

export default defineModule({
  args: p.object({
    name: p.noItems,
    version: p.maybeText,
    requirements: p.maybeText,
    state: p.fallback(p.choice(["present", "absent", "latest", "forcereinstall"]), "present"),
    virtualenv: p.maybePath,
    virtualenv_command: p.fallback(p.path, "virtualenv"),
    virtualenv_python: p.maybeText,
    virtualenv_site_packages: p.off,
    executable: p.maybePath,
    extra_args: p.maybeText,
    editable: p.off,
    chdir: p.maybePath,
    umask: p.maybeText,
    break_system_packages: p.off,
  }),
  async run(context) {
    const { args, host, check } = context;
    onlyOneOf(args, "executable", "virtualenv");
    const { state, version, requirements, chdir } = args;
    // A list in text is split at commas, which also part the bounds of `django>1,<2`.
    const names = args.name
      .join("\0")
      .replace(/\0(?=\s*[<>=!~])/g, ",")
      .split("\0")
      .map((name) => name.trim())
      .filter(Boolean);
    refuseOptions("name", names);
    refuseOptions("virtualenv", [args.virtualenv]);
    if (version !== undefined && names.length !== 1) fail("version needs exactly one name");
    if (version !== undefined) names[0] += /^\d/.test(version) ? `==${version}` : version;
    if (names.length === 0 && requirements === undefined) return { changed: false };
    const options = { cwd: chdir, env: args.break_system_packages ? { PIP_BREAK_SYSTEM_PACKAGES: "1" } : {} };
    const masked = (words: readonly string[]) =>
      sh`${args.umask !== undefined && sh`umask ${args.umask} &&`} exec ${words}`;
    const home =
      args.virtualenv &&
      (chdir && !args.virtualenv.startsWith("/") ? posix.join(chdir, args.virtualenv) : args.virtualenv);
    if (home && !(await host.stat(`${home}/bin/activate`))) {
      const flags = [
        ...(args.virtualenv_site_packages ? ["--system-site-packages"] : []),
        ...(args.virtualenv_python ? [`-p${args.virtualenv_python}`] : []),
      ];
      await host.change(masked([...wordsOf(args.virtualenv_command), ...flags, home]), options);
      if (check) return;
    }
    const pip = home
      ? `${home}/bin/pip`
      : (args.executable ?? (await host.which("pip3", "pip")) ?? fail("the host has no pip"));
    const listed = (): Promise<string> => host.output([pip, "list", "--format=freeze"], options);
    const extra = wordsOf(args.extra_args);
    const command = [
      pip,
      ...STATES[state],
      ...extra,
      ...names.flatMap((name) => (args.editable ? ["-e", name] : name)),
      ...(requirements ? ["-r", requirements] : []),
    ];
    const before = await listed();
    if (check) {
      const installed = before.split("\n").map(canonical);
      const isThere = (name: string): boolean =>
        installed.some((line) => line === canonical(name) || line.startsWith(`${canonical(name)}==`));
      return {
        changed:
          Boolean(requirements) ||
          extra.length > 0 ||
          state === "latest" ||
          state === "forcereinstall" ||
          names.some((name) => isThere(name) === (state === "absent")),
      };
    }
    const stdout = await withoutSecrets(context, command, (words, env) => {
      refuseLogins(words);
      return host.output(masked(words), { ...options, env: { ...options.env, ...env } });
    });
    const changed =
      host.changed ||
      (/^\s*Successfully (un)?installed/m.test(stdout) && (state === "forcereinstall" || before !== (await listed())));
    return { changed, cmd: command, name: names, state, stdout, virtualenv: home ?? null };
  },
});

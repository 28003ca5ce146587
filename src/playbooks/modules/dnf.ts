import type { output } from "zod/mini";
import { packageNames } from "../module/apt.ts";
import { defineModule, fail, type ModuleContext, type Result } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { linesOf } from "../module/shell.ts";

const schema = p.object({
  name: p.noItems,
  state: p.optional(p.choice(["present", "installed", "latest", "absent", "removed"])),
  enablerepo: p.noItems,
  disablerepo: p.noItems,
  enable_plugin: p.noItems,
  disable_plugin: p.noItems,
  exclude: p.noItems,
  disable_excludes: p.maybeText,
  conf_file: p.maybeText,
  installroot: p.maybeText,
  releasever: p.maybeText,
  update_cache: p.off,
  update_only: p.off,
  autoremove: p.off,
  allow_downgrade: p.off,
  allowerasing: p.off,
  disable_gpg_check: p.off,
  skip_broken: p.off,
  security: p.off,
  bugfix: p.off,
  cacheonly: p.off,
  nobest: p.maybeFlag,
  best: p.maybeFlag,
  install_weak_deps: p.on,
  sslverify: p.on,
  validate_certs: p.on,
  download_only: p.onlyOff,
  use_backend: p.optional(p.choice(["auto", "dnf", "dnf4", "dnf5", "yum", "yum4"])),
});
type Context = ModuleContext<output<typeof schema>>;

function optionsOf({ args }: Context): string[] {
  const best = args.best ?? (args.nobest === undefined ? undefined : !args.nobest);
  const valued = {
    ...{
      disablerepo: args.disablerepo,
      enablerepo: args.enablerepo,
      exclude: args.exclude,
      enableplugin: args.enable_plugin,
    },
    ...{
      disableplugin: args.disable_plugin,
      config: args.conf_file,
      installroot: args.installroot,
      releasever: args.releasever,
    },
    setopt: [
      `install_weak_deps=${args.install_weak_deps}`,
      `clean_requirements_on_remove=${args.autoremove}`,
      ...(best === undefined ? [] : [`best=${best}`]),
      ...(args.sslverify && args.validate_certs ? [] : ["sslverify=false"]),
      ...(args.disable_excludes ? [`disable_excludes=${args.disable_excludes}`] : []),
    ],
  };
  const switches = { nogpgcheck: args.disable_gpg_check, cacheonly: args.cacheonly, refresh: args.update_cache };
  return [
    ...Object.entries(valued).flatMap(([name, values]) =>
      [values ?? []]
        .flat()
        .filter(Boolean)
        .map((value) => `--${name}=${value}`),
    ),
    ...Object.entries(switches).flatMap(([name, isSet]) => (isSet ? `--${name}` : [])),
  ];
}

/** In check mode dnf works the transaction out, and is told not to go on. */
async function transact(context: Context, verb: string, names: readonly string[]): Promise<Result> {
  const { args, host, check } = context;
  const adds = verb === "install" || verb === "upgrade";
  const switches = {
    allowerasing: adds && args.allowerasing,
    "skip-broken": adds && args.skip_broken,
    security: verb === "upgrade" && args.security,
    bugfix: verb === "upgrade" && args.bugfix,
  };
  const own = Object.entries(switches).flatMap(([name, isSet]) => (isSet ? `--${name}` : []));
  const program =
    args.use_backend === "dnf5" ? "dnf5" : ((await host.which("dnf", "dnf5", "yum")) ?? fail("the host has no dnf"));
  const { rc, stdout, stderr } = await host.run([
    program,
    check ? "--assumeno" : "-y",
    ...optionsOf(context),
    verb,
    ...own,
    ...names,
  ]);
  const changed = /^Transaction Summary/m.test(stdout);
  if (rc !== 0 && !(check && changed)) fail(`${program} ${verb} failed: ${stderr.trim()}`, { rc, results: [] });
  if (changed)
    host.noteDiff(
      "packages",
      "",
      /^(?:Install|Upgrad|Downgrad|Remov)ing.*\n(?: .*\n|\w.*:\n)*/m.exec(stdout)?.[0] ?? "",
    );
  return { changed, rc: 0, msg: changed ? "" : "Nothing to do", results: linesOf(stdout) };
}

export default defineModule({
  args: schema,
  aliases: { pkg: "name", "expire-cache": "update_cache" },
  async run(context) {
    const { args, host, check } = context;
    const names = packageNames(args.name);
    const state = args.state ?? (args.autoremove ? "absent" : "present");
    const idle = { changed: false, rc: 0, msg: "Nothing to do", results: [] };
    if (names.length === 0) {
      if (args.autoremove) return transact(context, "autoremove", []);
      return args.update_cache && !check
        ? { ...(await transact(context, "makecache", [])), msg: "Cache updated" }
        : idle;
    }
    if (state === "latest" && names.join() === "*") return transact(context, "upgrade", []);
    const rpm = async (...words: string[]): Promise<string | undefined> => {
      const { rc, stdout } = await host.run(["rpm", `--root=${args.installroot ?? "/"}`, "-q", ...words]);
      return rc === 0 ? stdout : undefined;
    };
    const present: string[] = [];
    for (const name of names) if ((await rpm(name)) ?? (await rpm("--whatprovides", name))) present.push(name);
    const missing = names.filter((name) => !present.includes(name));
    if (state === "absent" || state === "removed") {
      const due = [...present, ...missing.filter((name) => /^@|[*?]/.test(name))];
      return due.length > 0 ? transact(context, "remove", due) : idle;
    }
    const due: string[] = [];
    for (const name of args.update_only ? [] : missing) {
      // dnf itself would go back to an older version that is named.
      const [, base, version] = /^(.+?)-(\d[^-]*)/.exec(name) ?? [];
      const found = base && !args.allow_downgrade ? await rpm("--qf", "%{version}", base) : undefined;
      if (!found || !version || found.localeCompare(version, "en", { numeric: true }) <= 0) due.push(name);
    }
    const installed = due.length > 0 ? await transact(context, "install", due) : idle;
    if (state !== "latest" || present.length === 0) return installed;
    const upgraded = await transact(context, "upgrade", present);
    return upgraded.changed ? upgraded : installed;
  },
});

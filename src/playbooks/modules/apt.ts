import type { output } from "zod/mini";
import { wildcardToRegex } from "../../ansible/glob.ts";
import { sh } from "../../hosts/script.ts";
import { packageNames, RETRY_PARAMETERS, UNATTENDED, updateLists } from "../module/apt.ts";
import { onlyOneOf } from "../module/arguments.ts";
import { defineModule, fail, type ModuleContext, type Result } from "../module/define.ts";
import type { ModuleHost } from "../module/host.ts";
import { download } from "../module/http.ts";
import * as p from "../module/parameters.ts";
import { linesOf } from "../module/shell.ts";

const schema = p.object({
  name: p.maybeList,
  state: p.fallback(p.choice(["present", "absent", "latest", "build-dep", "fixed"]), "present"),
  deb: p.maybePath,
  upgrade: p.fallback(p.choice(["no", "yes", "safe", "full", "dist"]), "no"),
  update_cache: p.maybeFlag,
  cache_valid_time: p.fallback(p.whole, 0),
  ...RETRY_PARAMETERS,
  default_release: p.maybeText,
  install_recommends: p.maybeFlag,
  purge: p.off,
  autoremove: p.off,
  autoclean: p.off,
  clean: p.off,
  only_upgrade: p.off,
  force: p.off,
  force_apt_get: p.off,
  allow_unauthenticated: p.off,
  allow_downgrade: p.off,
  allow_change_held_packages: p.off,
  fail_on_autoremove: p.off,
  dpkg_options: p.fallback(p.text, "force-confdef,force-confold"),
  lock_timeout: p.fallback(p.whole, 60),
  policy_rc_d: p.maybeWhole,
  auto_install_module_deps: p.maybeFlag,
});
type Context = ModuleContext<output<typeof schema>>;

interface Installed {
  readonly names: readonly string[];
  readonly version: string;
  readonly isInstalled: boolean;
  readonly provides: readonly string[];
}

const POLICY = "/usr/sbin/policy-rc.d";
const STATUS = "${Package}\\t${Architecture}\\t${db:Status-Status}\\t${Version}\\t${Provides}\\n";

/** It includes the packages of which only the configuration is left. */
async function readInstalled(host: ModuleHost): Promise<Installed[]> {
  const rows = linesOf(await host.output(["dpkg-query", "-W", "-f", STATUS])).map((line) => line.split("\t"));
  return rows
    .filter(([, , status]) => status !== "not-installed")
    .map(([name = "", architecture, status, version = "", provides = ""]) => ({
      names: [name, `${name}:${architecture}`],
      version,
      isInstalled: status === "installed",
      provides: provides.split(", ").map((each) => each.split(" ")[0] ?? ""),
    }));
}

/** The script that says whether a package may start its service stands only while apt-get runs. */
async function withPolicy<T>({ args, host, check }: Context, work: () => Promise<T>): Promise<T> {
  if (args.policy_rc_d === undefined || check) return work();
  const aside = `${POLICY}.specwave`;
  await host.output(sh`set -e; if [ -e ${POLICY} ] && [ ! -e ${aside} ]; then mv ${POLICY} ${aside}; fi
    printf '#!/bin/sh\nexit %d\n' ${args.policy_rc_d} >${POLICY}; chmod 755 ${POLICY}`);
  return work().finally(() =>
    host.script(sh`if [ -e ${aside} ]; then mv -f ${aside} ${POLICY}; else rm -f ${POLICY}; fi`),
  );
}

async function aptGet(context: Context, ...words: string[]): Promise<Result> {
  const { args, host, check } = context;
  const { install_recommends: recommends } = args;
  const flags = Object.entries({
    "--simulate": check,
    "--force-yes": args.force,
    "--purge": args.purge && (words[0] === "remove" || words[0] === "autoremove"),
    "--auto-remove": args.autoremove && words[0] !== "autoremove",
    "--no-remove": args.fail_on_autoremove && words[0] !== "remove",
    "--only-upgrade": args.only_upgrade && words[0] === "install",
    "--allow-unauthenticated": args.allow_unauthenticated,
    "--allow-downgrades": args.allow_downgrade,
    "--allow-change-held-packages": args.allow_change_held_packages,
    [`--target-release=${args.default_release}`]: args.default_release,
  }).flatMap(([flag, isSet]) => (isSet ? flag : []));
  const settings = [
    ...args.dpkg_options
      .split(",")
      .filter(Boolean)
      .map((option) => `Dpkg::Options::=--${option}`),
    ...[`DPkg::Lock::Timeout=${args.lock_timeout}`, "Dpkg::Use-Pty=0", "APT::Cmd::Pattern-Only=true"],
    ...(recommends === undefined ? [] : [`APT::Install-Recommends=${recommends}`]),
  ];
  const command = ["apt-get", "-y", ...settings.flatMap((setting) => ["-o", setting]), ...flags, ...words];
  const { rc, stdout, stderr } = await withPolicy(context, () => host.run(command, { env: UNATTENDED }));
  const missing = /Unable to locate package (\S+)/.exec(stderr)?.[1];
  if (missing) fail(`No package matching '${missing}' is available`);
  if (rc !== 0) fail(`'apt-get ${words.join(" ")}' failed: ${stderr.trim()}`, { rc, stdout, stderr });
  const changed =
    /^Del |^(?!0 upgraded, 0 newly installed, 0 to remove)\d+ upgraded|^[1-9]\d* not fully installed/m.test(stdout);
  if (changed) host.noteDiff("packages", "", /^The following(?:.*\n)*?\d+ upgraded.*\n/m.exec(stdout)?.[0] ?? "");
  return { changed, stdout, stderr };
}

async function installNamed(context: Context, names: readonly string[]): Promise<Result> {
  const { args, host, check } = context;
  const installed = (await readInstalled(host)).filter((each) => each.isInstalled);
  const due: string[] = [];
  const present: string[] = [];
  for (const written of names) {
    const [, name = written, operator, version = ""] = /^(.+?)(>=|=)(.+)$/.exec(written) ?? [];
    const found = installed.find((each) => each.names.includes(name));
    if (!found && args.only_upgrade) continue;
    const isMet =
      operator === ">="
        ? found && (await host.run(["dpkg", "--compare-versions", found.version, "ge", version])).rc === 0
        : operator === "="
          ? found && wildcardToRegex(version).test(found.version)
          : found ||
            (installed.some(({ provides }) => provides.includes(name)) &&
              /Candidate: \(none\)|^$/.test(await host.output(["apt-cache", "policy", "--", name])));
    if (found) present.push(name);
    if (isMet && args.state !== "latest" && !args.only_upgrade) continue;
    due.push(operator === ">=" ? name : written);
    if (operator === ">=" && !isMet) {
      const candidate = /Candidate: (\d\S*)/.exec(await host.output(["apt-cache", "policy", "--", name]))?.[1] ?? "0";
      if ((await host.run(["dpkg", "--compare-versions", candidate, "ge", version])).rc !== 0)
        fail(`no available installation candidate for ${written}`);
    }
  }
  const result =
    due.length > 0 || args.state === "fixed"
      ? await aptGet(context, "install", ...(args.state === "fixed" ? ["--fix-broken"] : []), ...due)
      : { changed: false };
  // What a playbook names is wanted for its own sake, so `autoremove` must leave it.
  const states = present.length > 0 && !check ? ((await host.read("/var/lib/apt/extended_states")) ?? "") : "";
  const automatic = present.filter((name) =>
    states.split("\n\n").some((entry) => entry.startsWith(`Package: ${name}\n`) && entry.includes("Auto-Installed: 1")),
  );
  if (automatic.length > 0) await host.output(["apt-mark", "manual", ...automatic]);
  return result;
}

async function removeNamed(context: Context, names: readonly string[]): Promise<Result> {
  const wanted = names.map((written) => written.split("=").map(wildcardToRegex));
  const due = (await readInstalled(context.host)).filter(
    (each) =>
      (each.isInstalled || context.args.purge) &&
      wanted.some(
        ([name, version]) => each.names.some((own) => name?.test(own)) && (version?.test(each.version) ?? true),
      ),
  );
  return due.length === 0 ? { changed: false } : aptGet(context, "remove", ...due.map((each) => each.names[1] ?? ""));
}

function installFile(context: Context, deb: string): Promise<Result> {
  const { host } = context;
  return host.inTemporaryFolder(async (folder) => {
    // apt-get knows a file by its ending.
    const file = `${folder}/package.deb`;
    if (deb.includes("://")) await download(host, { url: deb }, file);
    else await host.output(["cp", "--", deb, file]);
    const [name = "", version] = (
      await host.output(["dpkg-deb", "-W", "--showformat=${Package} ${Version}", file])
    ).split(" ");
    const isThere = (await readInstalled(host)).some(
      (each) => each.isInstalled && each.names.includes(name) && each.version === version,
    );
    return isThere && !context.args.force ? { changed: false } : aptGet(context, "install", file);
  });
}

async function refresh(context: Context): Promise<Result> {
  const { args, host, check } = context;
  const read = async (): Promise<number[]> => {
    const { stdout } = await host.script(
      sh`date +%s; stat -c %Y /var/lib/apt/periodic/update-success-stamp 2>/dev/null || stat -c %Y /var/lib/apt/lists`,
    );
    return linesOf(stdout).map(Number);
  };
  if (!(args.update_cache ?? args.cache_valid_time > 0)) return { cache_updated: false };
  const [now = 0, before = 0] = await read();
  if (args.cache_valid_time > 0 && before + args.cache_valid_time >= now)
    return { cache_updated: false, cache_update_time: before };
  if (!check) await updateLists(context);
  const [, after = 0] = await read();
  return { cache_updated: check || after !== before, cache_update_time: after };
}

export default defineModule({
  args: schema,
  aliases: {
    ...{ package: "name", pkg: "name", "update-cache": "update_cache", "default-release": "default_release" },
    ...{ "install-recommends": "install_recommends", "allow-unauthenticated": "allow_unauthenticated" },
    ...{
      "allow-downgrade": "allow_downgrade",
      allow_downgrades: "allow_downgrade",
      "allow-downgrades": "allow_downgrade",
    },
  },
  async run(context) {
    const { args, host } = context;
    const { state, deb } = args;
    const names = packageNames(args.name ?? []);
    // apt-get takes a final dash as an order to remove, and `nginx-{{ flavour }}` may well end in one.
    const dashed = state === "absent" ? undefined : names.find((name) => name.endsWith("-"));
    if (state !== "absent" && args.name?.includes("")) fail("No package matching '' is available");
    if (dashed) fail(`No package matching '${dashed}' is available`);
    const upgrade = names.join() === "*" && state === "latest" ? "yes" : args.upgrade;
    onlyOneOf({ ...args, upgrade: args.upgrade !== "no" }, "name", "deb", "upgrade");
    if (args.clean) await host.change(["apt-get", "clean"]);
    const cache = await refresh(context);
    let result: Result = { changed: host.changed || cache.cache_updated === true };
    if (upgrade !== "no")
      result = await aptGet(
        context,
        ...(upgrade === "yes" || upgrade === "safe" ? ["upgrade", "--with-new-pkgs"] : ["dist-upgrade"]),
      );
    else if (deb !== undefined)
      result = state === "present" ? await installFile(context, deb) : fail("deb only supports state=present");
    else if (names.length === 0 && state !== "fixed") {
      if (args.autoclean) result = await aptGet(context, "autoclean");
      if (args.autoremove)
        result = await aptGet(context, "autoremove").then((more) => ({
          ...more,
          changed: more.changed || (args.autoclean && result.changed),
        }));
    } else if (state === "build-dep") result = await aptGet(context, "build-dep", ...names);
    else result = await (state === "absent" ? removeNamed : installNamed)(context, names);
    return { ...cache, ...result };
  },
});

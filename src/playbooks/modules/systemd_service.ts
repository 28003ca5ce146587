import type { output } from "zod/mini";
import { sh } from "../../hosts/script.ts";
import { defineModule, fail, type ModuleContext, type Result } from "../module/define.ts";
import * as p from "../module/parameters.ts";
import { type Command, linesOf } from "../module/shell.ts";

const schema = p.object({
  name: p.maybeText,
  state: p.optional(p.choice(["reloaded", "restarted", "started", "stopped"])),
  enabled: p.maybeFlag,
  masked: p.maybeFlag,
  daemon_reload: p.off,
  daemon_reexec: p.off,
  scope: p.fallback(p.choice(["system", "user", "global"]), "system"),
  no_block: p.off,
  force: p.off,
});

export async function manageUnit({ args, host, check }: ModuleContext<output<typeof schema>>): Promise<Result> {
  const { name, state, enabled, masked, scope } = args;
  const flags = [
    ...(scope === "system" ? [] : [`--${scope}`]),
    ...(args.no_block ? ["--no-block"] : []),
    ...(args.force ? ["--force"] : []),
  ];
  const systemctl = (...words: string[]): Command =>
    sh`${scope === "user" && sh`[ -n "$XDG_RUNTIME_DIR" ] || export XDG_RUNTIME_DIR="/run/user/$(id -u)";`} exec systemctl ${[...flags, ...words]}`;
  async function act(verb: string, unit: string): Promise<void> {
    const { rc, stdout, stderr } = check
      ? { rc: 0, stdout: "", stderr: "" }
      : await host.run(systemctl(verb, "--", unit));
    if (rc !== 0) fail(`Unable to ${verb} service ${unit}: ${(stdout + stderr).trim()}`);
    host.changed = true;
  }
  if (name === undefined && (state ?? enabled ?? masked) !== undefined)
    fail("name is required with state, enabled or masked");
  if ((state ?? enabled ?? masked) === undefined && !args.daemon_reload && !args.daemon_reexec) {
    fail("one of the following is required: state, enabled, masked, daemon_reload, daemon_reexec");
  }
  if (args.daemon_reload && !check) await host.output(systemctl("daemon-reload"));
  if (args.daemon_reexec && !check) await host.output(systemctl("daemon-reexec"));
  if (name === undefined) return { name: null, status: {} };
  if (/[*?[]/.test(name)) fail("a unit's name cannot be a pattern");

  const shown = await host.run(systemctl("show", "--", name));
  const status = Object.fromEntries(
    linesOf(shown.stdout).map((line) => [line.split("=", 1)[0], line.slice(line.indexOf("=") + 1)]),
  );
  const asksFile = masked !== undefined || enabled !== undefined || shown.rc !== 0;
  const readFileState = async (): Promise<string> =>
    (await host.run(systemctl("is-enabled", "--", name))).stdout.trim();
  let fileState = asksFile ? await readFileState() : "";
  if (masked !== undefined && masked !== (fileState === "masked")) {
    await act(masked ? "mask" : "unmask", name);
    fileState = await readFileState();
  }
  const isFound = shown.rc === 0 ? status.LoadState !== "not-found" : !["", "not-found"].includes(fileState);
  if (!isFound && (state ?? enabled) !== undefined)
    fail(`Could not find the requested service ${name}: ${shown.stderr.trim() || "host"}`);
  if (enabled !== undefined && enabled !== /^(enabled|static|generated|transient)$/.test(fileState))
    await act(enabled ? "enable" : "disable", name);
  if (state === undefined) return { name, status, enabled };
  if (status.ActiveState === undefined) fail(`Service is in unknown state: ${shown.stderr.trim()}`, { status });
  const isRunning = /^(active|activating|reloading)$/.test(status.ActiveState);
  if (state === "stopped") {
    if (isRunning || status.ActiveState === "deactivating") await act("stop", name);
  } else if (!isRunning) await act("start", name);
  else if (state !== "started") await act(state === "reloaded" ? "reload" : "restart", name);
  return { name, status, enabled, state: state === "stopped" ? state : "started" };
}

export default defineModule({
  args: schema,
  aliases: { service: "name", unit: "name", "daemon-reload": "daemon_reload", "daemon-reexec": "daemon_reexec" },
  run: manageUnit,
});

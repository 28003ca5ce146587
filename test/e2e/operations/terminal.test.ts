import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { startHost } from "../../../scripts/rig/host.ts";
import { findTool } from "../../../scripts/tools/find.ts";
import { exec, shellQuote } from "../../../src/core/exec.ts";
import { needsHost } from "../../support/hosts.ts";
import { isolatedEnv, ROOT, tempProject } from "../../support/project.ts";
import { PULUMI } from "../../support/pulumi.ts";
import { requires } from "../../support/tools.ts";
import { until } from "../deploy/project.ts";
import { Estate, GATE } from "./estate.ts";

/** Runs a command in a tmux server of its own, 60 columns by 8 rows. */
async function openTerminal(t, project, line, variables) {
  const socket = join(tempProject(), "tmux");
  const env = { ...isolatedEnv(), ...project.env, CI: "", NO_COLOR: "", FORCE_COLOR: undefined, ...variables };
  const tmux = async (...args) =>
    (await exec(findTool("tmux"), ["-u", "-S", socket, "-f", "/dev/null", ...args], { cwd: project.dir, env })).stdout;
  const cli = [process.execPath, join(ROOT, "bin", "specwave.js")].map(shellQuote).join(" ");
  await tmux("new-session", "-d", "-x", "60", "-y", "8", "sh", "-c", `${cli} ${line}; echo "exit $?"; read line`);
  t.after(() => tmux("send-keys", "C-c", "Enter"));
  const read = (...flags) => tmux("capture-pane", "-p", "-J", "-S", "-", ...flags);
  return { tmux, read, shows: (pattern) => until(`it shows ${pattern}`, async () => pattern.test(await read())) };
}

const needs = { ...needsHost, ...requires(PULUMI, "tmux") };

test(
  "on a terminal progress is live, and leaves the question and the log whole; in CI it is lines",
  needs,
  async (t) => {
    const host = await startHost({ name: "web1" });
    t.after(() => host.stop());
    const api = (V) => ({ environments: { V }, deploy: { before_restart: GATE } });
    const project = new Estate([host]).service(api("1"));

    const live = await openTerminal(t, project, "up", { NO_COLOR: "1" });
    await live.shows(/\[y\/N\]/);
    await live.tmux("send-keys", "y", "Enter");
    await live.shows(/\d+s {2}service api {2}before_restart on web1\n1 running/);
    await live.tmux("resize-window", "-x", "24");
    await live.shows(/\d+s {2}service api {2}bef…\n1 running/);
    assert.ok(!(await live.read("-e")).includes("\x1b"));
    await host.run("touch /tmp/open");
    await live.shows(/exit \d/);
    const lines = (await live.read())
      .replace(/\d+\.\ds/g, "Ns")
      .trim()
      .split(/ *\n/);
    assert.deepEqual(lines.slice(-6), [
      "Apply these changes to dev? [y/N] y",
      "service api: create ok in Ns",
      "created  service api  Ns",
      "",
      "dev: 1 created, 0 unchanged",
      "exit 0",
    ]);

    const plain = await openTerminal(t, project.service(api("2")), "up --yes", { CI: "true" });
    await plain.shows(/exit \d/);
    assert.match(await plain.read(), /^service api on web1: restart ok in \d+\.\ds$/m);
  },
);

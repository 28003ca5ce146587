// Runs the playbooks of test/cases/playbooks/hosts on a throwaway Debian, with specwave or with the real Ansible.
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { exec } from "../../src/core/exec.ts";
import { packageRoot } from "../../src/core/install.ts";
import { startHost } from "./host.ts";

export const HOST_CASES = join(packageRoot(), "test", "cases", "playbooks", "hosts");
export const hostCaseNames = (): string[] =>
  readdirSync(HOST_CASES).flatMap((name) => /^(.*)\.yml$/.exec(name)?.[1] ?? []);

export const CASE_PACKAGES = ["hello", "cron", "redis-server", "unzip", "curl", "locales", "tzdata", "openssl"];
/** What the real Ansible needs on its host. */
const PYTHON = ["python3", "python3-apt", "python3-debian", "acl"];

/** Each task with how it ended on each host, each message that starts with `=`, the recap and the exit code. */
function summaryOf(output: string, code: number | null): string[] {
  const tasks = output.split(/^(?=TASK \[|RUNNING HANDLER \[|PLAY RECAP)/m).slice(1);
  const lines = tasks.flatMap((task) => {
    if (task.startsWith("PLAY RECAP"))
      return task
        .trim()
        .split("\n")
        .slice(1)
        .map((line) => line.trim().replace(/ +/g, " "));
    const ends = [...task.matchAll(/^(ok|changed|skipping|fatal|failed): \[(\w+)\]/gm)].map(
      ([, status, host]) => `${host} ${status}`,
    );
    const shown = [...task.matchAll(/^ +"msg": ("=.*")$/gm)].map(([, text = ""]) => String(JSON.parse(text)));
    return [
      `${/\[(.*)\]/.exec(task)?.[1]}: ${ends.sort().join(", ")}`,
      ...shown.sort().flatMap((text) => text.split("\n")),
    ];
  });
  return [...lines, `exit ${code}`];
}

/** Runs a case on a new host three times: in check mode, for real, and again. */
export async function runHostCase(
  name: string,
  [program = "", ...words]: readonly string[],
  { needsPython = false } = {},
): Promise<Record<string, string[]>> {
  const host = await startHost({ name: "web", debianPackages: [...CASE_PACKAGES, ...(needsPython ? PYTHON : [])] });
  const folder = mkdtempSync(join(tmpdir(), "specwave-case-"));
  try {
    if (needsPython)
      await host.run(`DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends ${PYTHON.join(" ")}`);
    // Its proxy fails at once, so ssh opens no connection.
    const gone = "gone ansible_ssh_common_args='-o ProxyCommand=false'";
    writeFileSync(join(folder, "hosts.ini"), `${host.inventoryLine}\n${gone}\n`);
    const env = {
      ANSIBLE_PIPELINING: "1",
      ANSIBLE_PYTHON_INTERPRETER: "/usr/bin/python3",
      ANSIBLE_SSH_CONTROL_PATH_DIR: folder,
    };
    const summaries: Record<string, string[]> = {};
    for (const [run, flags] of Object.entries({ check: ["--check"], first: [], second: [] })) {
      const { code, stdout } = await exec(
        program,
        [...words, join(HOST_CASES, `${name}.yml`), "-i", "hosts.ini", ...flags],
        { cwd: folder, env },
      );
      if (process.env.SHOW_OUTPUT) console.log(stdout);
      summaries[run] = summaryOf(stdout, code);
    }
    return summaries;
  } finally {
    await host.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

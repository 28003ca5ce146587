import { chmodSync, chownSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { freePorts, guardFolder, startGuarded, waitUntilUp } from "../../scripts/rig/cluster-processes.ts";
import { findTool } from "../../scripts/tools/find.ts";
import { exec } from "../../src/core/exec.ts";

export const POSTGRES_TOOLS = ["initdb", "postgres"];

const NOBODY = 65534;

/**
 * PostgreSQL refuses to run as root. The tools may lie under a folder that only root may enter, so its stand-in
 * user keeps the right to read files.
 */
function asUnprivileged(folder) {
  if (process.getuid() !== 0) return [];
  chownSync(folder, NOBODY, NOBODY);
  const caps = ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"];
  return ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups", ...caps];
}

/** A throwaway PostgreSQL on loopback, without TLS, that asks for a password. `url` holds the password. */
export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), "sw-postgres-"));
  const files = guardFolder(folder);
  const [port] = await freePorts(1);
  const login = { host: "127.0.0.1", port, user: "deployer", password: "pg-canary-7Hq2", database: "postgres" };
  const [data, log, passwordFile] = ["data", "log", "password"].map((name) => join(folder, name));
  writeFileSync(passwordFile, login.password);
  chmodSync(passwordFile, 0o644);
  const prefix = asUnprivileged(folder);
  const command = (tool, ...args) => [...prefix, realpathSync(findTool(tool)), "-D", data, ...args];

  const [program, ...args] = command("initdb", "-U", login.user, "-A", "md5", `--pwfile=${passwordFile}`, "--no-sync");
  const init = await exec(program, args, { cwd: folder, env: { LC_ALL: "C" } });
  if (init.code !== 0) {
    await files.stop();
    throw new Error(`initdb failed: ${init.stderr}`);
  }
  const server = startGuarded(command("postgres", "-h", login.host, "-p", `${port}`, "-k", "", "-F"), log, "QUIT");

  async function query(sql, parameters) {
    const client = new pg.Client(login);
    await client.connect();
    return client
      .query(sql, parameters)
      .then(({ rows }) => rows)
      .finally(() => client.end());
  }
  await waitUntilUp("PostgreSQL", log, async () => (await query("SELECT 1")).length === 1);
  return {
    ...login,
    url: `postgres://${login.user}:${login.password}@${login.host}:${port}/${login.database}?sslmode=disable`,
    query,
    async stop() {
      await server.stop();
      await files.stop();
    },
  };
}

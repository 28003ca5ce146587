import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePorts, guardFolder, startGuarded, waitUntilUp } from "../../scripts/rig/cluster-processes.ts";
import { findTool } from "../../scripts/tools/find.ts";

export const VAULT_TOOLS = ["vault"];

/** A throwaway Vault in dev mode on loopback, with KV version 2 at `secret/`. `env` holds its address and root token. */
export async function startVault() {
  const folder = mkdtempSync(join(tmpdir(), "sw-vault-"));
  const files = guardFolder(folder);
  const [port] = await freePorts(1);
  const [url, token, log] = [`http://127.0.0.1:${port}`, "vault-canary-9Tz3", join(folder, "log")];
  const flags = ["-dev", "-dev-no-store-token", `-dev-root-token-id=${token}`, `-dev-listen-address=127.0.0.1:${port}`];
  const server = startGuarded([findTool("vault"), "server", ...flags], log);

  /** Reads a path of the API, or with `body` writes to it. */
  async function api(path, body?) {
    const init = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(`${url}/v1/${path}`, { ...init, headers: { "x-vault-token": token } });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path}: ${text}`);
    return text ? JSON.parse(text) : {};
  }
  await waitUntilUp("Vault", log, () => api("secret/config"));
  return {
    url,
    env: { VAULT_ADDR: url, VAULT_TOKEN: token },
    api,
    put: (path, data) => api(`secret/data/${path}`, { data }),
    async stop() {
      await server.stop();
      await files.stop();
    },
  };
}

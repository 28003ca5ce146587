// Keeps a passphrase's salt out of the files that people commit. The state holds the salt too, and a committed one
// would tie every other backend of the project to the passphrase of whoever ran first.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { writeAtomically } from "../../core/files.ts";
import type { Workspace } from "./workspace.ts";

/** How a state's secrets are encrypted. */
export interface SecretsProvider {
  readonly type: string;
  readonly state?: Readonly<Record<string, string>>;
}

const privateFolder = ({ root, folder, generated, stack }: Workspace): string =>
  generated ? folder : join(root, ".specwave", "config", stack);

const privateFile = (workspace: Workspace): string => join(privateFolder(workspace), `Pulumi.${workspace.stack}.yaml`);

/** The stack's config without its salt. It gives nothing when the file is needed as it is, or is not valid. */
function tryReadPlainConfig({ configFile }: Workspace): string | undefined {
  const text = configFile && existsSync(configFile) ? readFileSync(configFile, "utf8") : "";
  if (text.trim() === "") return "";
  try {
    const { encryptionsalt: _, ...config } = load(text) as Record<string, unknown>;
    if (/"(secure|encryptedkey|secretsprovider)":/.test(JSON.stringify(config))) return undefined;
    // The text is kept as it is, so that Pulumi reads each value as it would from the stack's own file.
    const rest = text.replace(/^\uFEFF?encryptionsalt:.*/m, "");
    return /encryptionsalt|^\s*\{|^\.\.\./m.test(rest) ? undefined : `${rest}\n`;
  } catch {
    return undefined;
  }
}

/** Writes the private copy of the config, with what the state says of its secrets. */
export function writePrivateConfig(workspace: Workspace, provider: SecretsProvider | undefined): void {
  const config = tryReadPlainConfig(workspace);
  if (config === undefined) return;
  const { salt, url, encryptedkey } = provider?.state ?? {};
  const secrets = salt ? { encryptionsalt: salt } : encryptedkey && { secretsprovider: url, encryptedkey };
  const lines = Object.entries(secrets || {}).map(([name, value]) => `${name}: ${JSON.stringify(value)}\n`);
  writeAtomically(join(privateFolder(workspace), "..", ".gitignore"), "*\n");
  writeAtomically(privateFile(workspace), config + lines.join(""));
}

/** The flags that make a run use the private copy. */
export const configFlags = (workspace: Workspace): string[] =>
  tryReadPlainConfig(workspace) === undefined ? [] : [`--config-file=${privateFile(workspace)}`];

/** `pulumi stack init` takes no `--config-file`, so it runs in a project of the same name beside the private copy. */
export function workspaceForInit(workspace: Workspace): Workspace {
  writePrivateConfig(workspace, undefined);
  if (workspace.generated || tryReadPlainConfig(workspace) === undefined) return workspace;
  const { project, backendUrl, env } = workspace;
  const folder = privateFolder(workspace);
  writeAtomically(join(folder, "Pulumi.yaml"), `${JSON.stringify({ name: project, runtime: "nodejs" })}\n`);
  return { ...workspace, folder, env: { ...env, ...(backendUrl && { PULUMI_BACKEND_URL: backendUrl }) } };
}

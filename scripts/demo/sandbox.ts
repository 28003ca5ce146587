import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf } from "../../src/core/errors.ts";
import { shellQuote } from "../../src/core/exec.ts";
import { packageRoot } from "../../src/core/install.ts";
import { CLUSTER_TOOLS, type Cluster, startCluster } from "../rig/cluster.ts";
import { guardFolder } from "../rig/cluster-processes.ts";
import { startHost, type TestHost } from "../rig/host.ts";
import { findTool, toolPath, tryFindTool } from "../tools/find.ts";

/** As in stacks/inventories. */
const HOSTS = { web1: "127.0.0.11", web2: "127.0.0.12", stg1: "127.0.0.21" } as const;
const SSH_PORT = 2222;
const LANGUAGE_HOST = "pulumi-language-nodejs";
const CONTEXT = "specwave-demo";

/** The servers that the example stacks name, and an environment that reaches them and nothing of the user's. */
export interface Sandbox {
  readonly folder: string;
  readonly env: NodeJS.ProcessEnv;
  readonly hosts: readonly TestHost[];
  /** Why a part could not start. */
  readonly noCluster?: string;
  readonly noHosts?: string;
  stop(): Promise<void>;
}

function kubeconfigOf(cluster: Cluster): string {
  const config = JSON.parse(readFileSync(cluster.kubeconfig, "utf8"));
  const contexts = [{ ...config.contexts[0], name: CONTEXT }];
  return JSON.stringify({ ...config, contexts, "current-context": CONTEXT });
}

const sshConfigOf = ({ address, keyFile, knownHostsFile }: TestHost): string =>
  `Host ${address}\n  IdentityFile "${keyFile}"\n  IdentitiesOnly yes\n  UserKnownHostsFile "${knownHostsFile}"\n`;

function environment(folder: string): NodeJS.ProcessEnv {
  const own = Object.entries(process.env).filter(
    ([name]) => !/^(PULUMI|SPECWAVE|NELMWAVE|HELM|ANSIBLE|KUBERNETES)_/.test(name),
  );
  return {
    ...Object.fromEntries(own),
    PATH: [join(folder, "bin"), toolPath()].join(delimiter),
    KUBECONFIG: join(folder, "kubeconfig"),
    DEMO_SSH_CONFIG: join(folder, "ssh_config"),
    PULUMI_HOME: join(folder, "pulumi"),
    PULUMI_BACKEND_URL: pathToFileURL(join(folder, "state")).href,
    PULUMI_CONFIG_PASSPHRASE: "demo",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    SPECWAVE_LOG_FORMAT: "console",
  };
}

/** A Pulumi that lacks its Node.js host gets the stand-in. Unless the two lie side by side, it warns at every step. */
function fillBin(bin: string): void {
  mkdirSync(bin);
  symlinkSync(join(packageRoot(), "bin", "specwave.js"), join(bin, "specwave"));
  const pulumi = realpathSync(findTool("pulumi"));
  if (tryFindTool(LANGUAGE_HOST) || existsSync(join(dirname(pulumi), LANGUAGE_HOST))) return;
  copyFileSync(pulumi, join(bin, "pulumi"));
  const standIn = shellQuote(join(packageRoot(), "scripts", "rig", "bin", LANGUAGE_HOST));
  writeFileSync(join(bin, LANGUAGE_HOST), `#!/bin/sh\nexec ${standIn} "$@"\n`, { mode: 0o755 });
}

async function startClusterIfPossible(): Promise<Cluster> {
  const missing = CLUSTER_TOOLS.filter((name) => !tryFindTool(name));
  if (missing.length > 0) throw new Error(`this machine has no ${missing.join(", ")}`);
  return startCluster();
}

export async function startSandbox(): Promise<Sandbox> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "specwave-demo-")));
  const guard = guardFolder(folder);
  const [cluster, ...started] = await Promise.allSettled([
    startClusterIfPossible(),
    ...Object.entries(HOSTS).map(([name, address]) => startHost({ name, address, port: SSH_PORT })),
  ]);
  const hosts = started.flatMap((each) => (each.status === "fulfilled" ? [each.value] : []));
  const failure = started.find((each) => each.status === "rejected");

  mkdirSync(join(folder, "state"));
  fillBin(join(folder, "bin"));
  writeFileSync(join(folder, "kubeconfig"), cluster.status === "fulfilled" ? kubeconfigOf(cluster.value) : "", {
    mode: 0o600,
  });
  // Without its own hosts, the demo must not dial whatever else may listen at their addresses.
  writeFileSync(join(folder, "ssh_config"), failure ? "ProxyCommand false\n" : hosts.map(sshConfigOf).join(""));
  return {
    folder,
    env: environment(folder),
    hosts,
    noCluster: cluster.status === "rejected" ? messageOf(cluster.reason) : undefined,
    noHosts: failure && messageOf(failure.reason),
    async stop() {
      await Promise.all([cluster.status === "fulfilled" && cluster.value.stop(), ...hosts.map((host) => host.stop())]);
      await guard.stop();
    },
  };
}

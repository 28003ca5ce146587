import { exec } from "../../core/exec.ts";
import { clientFor } from "../../kube/client.ts";
import { resolveContext } from "../../kube/config.ts";
import type { KubeSettings } from "../../model/kube.ts";
import type { PlannedHost } from "../../model/service.ts";
import { sshCommand, sshEnvironment } from "../../model/ssh.ts";
import { type Finding, fromError, lacking, ok } from "./finding.ts";

const HOST_TIMEOUT_MS = 30_000;
const HOSTS_AT_ONCE = 16;

/** `wanted` is the context in a release's identity. */
export async function checkCluster(settings: KubeSettings, wanted: string | undefined): Promise<Finding> {
  const subject = wanted ? `cluster ${wanted}` : "cluster";
  try {
    const client = clientFor(resolveContext(settings, wanted));
    // Anyone may read the version; /api also proves the credentials.
    const [{ gitVersion }] = await Promise.all([client.call<{ gitVersion: string }>("/version"), client.call("/api")]);
    return ok(subject, `Kubernetes ${gitVersion} at ${client.server}`);
  } catch (error) {
    return fromError(subject, error, "check the kubeconfig and its credentials, with `kubectl version`");
  }
}

async function checkHost({ name, connection }: PlannedHost, root: string): Promise<Finding> {
  const subject = `host ${name}`;
  const [program = "", ...args] = sshCommand(connection);
  const sudo = connection.become && !connection.becomePassword ? "sudo -n " : "";
  try {
    const { code, stdout, stderr } = await exec(program, [...args, `${sudo}systemctl --version`], {
      cwd: root,
      env: sshEnvironment(connection),
      timeoutMs: HOST_TIMEOUT_MS,
    });
    if (code === 0) return ok(subject, stdout.split(/ \(|\n/)[0] ?? "");
    const reached = code !== 255 && code !== null;
    const fix = reached
      ? "a host needs systemd, and with `become` a user who may use sudo"
      : `make \`ssh ${connection.address}\` work with no prompt: check ansible_host, the port, the user, your key and known_hosts`;
    return lacking(subject, stderr.trim().split("\n").at(-1) || "no answer", fix);
  } catch (error) {
    return fromError(subject, error, "install ssh");
  }
}

export async function checkHosts(hosts: readonly PlannedHost[], root: string): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (let start = 0; start < hosts.length; start += HOSTS_AT_ONCE) {
    findings.push(
      ...(await Promise.all(hosts.slice(start, start + HOSTS_AT_ONCE).map((host) => checkHost(host, root)))),
    );
  }
  return findings;
}

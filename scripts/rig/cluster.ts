// A real etcd, API server and controller manager on loopback. Pods get a status, and run nothing.
import { randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { exec } from "../../src/core/exec.ts";
import { findTool } from "../tools/find.ts";
import { AdminApi } from "./cluster-api.ts";
import { Kubelet, outcomeByImage, type Pod, type PodOutcome } from "./cluster-kubelet.ts";
import { serveLogs } from "./cluster-logs.ts";
import { freePorts, guardFolder, startGuarded, waitUntilUp } from "./cluster-processes.ts";

/** The programs that `startCluster` needs. */
export const CLUSTER_TOOLS = ["etcd", "kube-apiserver", "kube-controller-manager", "openssl"] as const;

export interface Cluster {
  /** A kubeconfig whose only context is `rig`. */
  readonly kubeconfig: string;
  readonly server: string;
  readonly token: string;
  readonly caFile: string;
  readonly api: AdminApi;
  /** Decides what becomes of pods from now on. By default an image tagged `fail` or `hang` does that. */
  setPodOutcome(decide?: (pod: Pod) => PodOutcome): Promise<void>;
  stop(): Promise<void>;
}

const CONTROLLERS = "namespace,garbagecollector,serviceaccount,deployment,replicaset,statefulset,daemonset,job";

const flags = (values: Record<string, string | number | boolean>): string[] =>
  Object.entries(values).map(([name, value]) => `--${name}=${value}`);

/** Writes `cert.pem` and `key.pem`, self-signed for 127.0.0.1, into `folder`. */
export async function makeCertificate(folder: string): Promise<{ certFile: string; keyFile: string }> {
  const [certFile, keyFile] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const { code, stderr } = await exec(findTool("openssl"), [
    ...["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-days", "7"],
    ...["-subj", "/CN=rig", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", keyFile, "-out", certFile],
  ]);
  if (code !== 0) throw new Error(`openssl failed: ${stderr}`);
  return { certFile, keyFile };
}

function etcdCommand(folder: string, client: string, peer: string): string[] {
  return [
    findTool("etcd"),
    ...flags({
      "data-dir": join(folder, "etcd"),
      "unsafe-no-fsync": true,
      "log-level": "warn",
      "listen-client-urls": client,
      "advertise-client-urls": client,
      "listen-peer-urls": peer,
      "initial-advertise-peer-urls": peer,
      "initial-cluster": `default=${peer}`,
    }),
  ];
}

function apiServerCommand(folder: string, etcd: string, port: number): string[] {
  return [
    findTool("kube-apiserver"),
    ...flags({
      "etcd-servers": etcd,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": port,
      "endpoint-reconciler-type": "none",
      "tls-cert-file": join(folder, "cert.pem"),
      "tls-private-key-file": join(folder, "key.pem"),
      "client-ca-file": join(folder, "cert.pem"),
      "token-auth-file": join(folder, "tokens.csv"),
      "authorization-mode": "RBAC",
      "service-account-issuer": `https://127.0.0.1:${port}`,
      "service-account-key-file": join(folder, "cert.pem"),
      "service-account-signing-key-file": join(folder, "key.pem"),
      "service-cluster-ip-range": "10.96.0.0/16",
      "allow-privileged": true,
      // conda's etcd cannot report a watch's progress, without which the cache makes a new watch wait and then fail.
      "watch-cache": false,
      "kubelet-preferred-address-types": "InternalIP",
      // These two keep a chart's webhook or APIService from having the server dial a cluster address.
      "enable-aggregator-routing": true,
      "disable-admission-plugins": "ServiceAccount,MutatingAdmissionWebhook,ValidatingAdmissionWebhook",
    }),
  ];
}

function controllersCommand(folder: string, kubeconfig: string): string[] {
  return [
    findTool("kube-controller-manager"),
    ...flags({
      kubeconfig,
      "secure-port": 0,
      "leader-elect": false,
      "kube-api-qps": 500,
      "kube-api-burst": 1000,
      "flex-volume-plugin-dir": folder,
      controllers: `${CONTROLLERS},pvc-protection`,
    }),
  ];
}

function writeKubeconfig(path: string, server: string, ca: Buffer, token: string): void {
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "rig",
    clusters: [{ name: "rig", cluster: { server, "certificate-authority-data": ca.toString("base64") } }],
    users: [{ name: "rig", user: { token } }],
    contexts: [{ name: "rig", context: { cluster: "rig", user: "rig" } }],
  };
  writeFileSync(path, JSON.stringify(config, null, 2), { mode: 0o600 });
}

/** Takes about ten seconds. Its servers and files go on `stop`, or when this process ends in any way. */
export async function startCluster(): Promise<Cluster> {
  const folder = mkdtempSync(join(tmpdir(), "sw-cluster-"));
  const [log, kubeconfig] = [join(folder, "servers.log"), join(folder, "kubeconfig")];
  const running = [guardFolder(folder)];
  const stopServers = async (): Promise<void> => {
    for (const each of running.toReversed()) await each.stop();
  };
  try {
    const [clientPort, peerPort, port = 0] = await freePorts(3);
    const [etcd, server] = [`http://127.0.0.1:${clientPort}`, `https://127.0.0.1:${port}`];
    const { certFile, keyFile } = await makeCertificate(folder);
    const [ca, token] = [readFileSync(certFile), randomBytes(16).toString("hex")];
    writeFileSync(join(folder, "tokens.csv"), `${token},admin,admin,system:masters\n`);
    writeKubeconfig(kubeconfig, server, ca, token);

    const api = new AdminApi(server, token, ca);
    running.push(startGuarded(etcdCommand(folder, etcd, `http://127.0.0.1:${peerPort}`), log));
    running.push(startGuarded(apiServerCommand(folder, etcd, port), log));
    await waitUntilUp("the API server", log, async () => (await api.call("GET", "/readyz")) === "ok");
    running.push(startGuarded(controllersCommand(folder, kubeconfig), log));
    const account = "/api/v1/namespaces/default/serviceaccounts/default";
    await waitUntilUp("the controller manager", log, async () => (await api.call("GET", account)) !== undefined);

    running.push(await serveLogs(api, { cert: ca, key: readFileSync(keyFile) }));
    const kubelet = new Kubelet(api);
    void kubelet.run();
    return {
      kubeconfig,
      server,
      token,
      caFile: certFile,
      api,
      setPodOutcome: (decide = outcomeByImage) => kubelet.setOutcome(decide),
      async stop() {
        kubelet.stop();
        api.close();
        await stopServers();
      },
    };
  } catch (error) {
    await stopServers();
    throw error;
  }
}

import * as pulumi from "@pulumi/pulumi";
import { Cluster, Release, Service, Task } from "specwave/pulumi";
import { Machine, ManagedCluster } from "./cloud.js";
import { charts } from "./specwave.gen.js";

const config = new pulumi.Config();

const managed = new ManagedCluster("main", { kubeconfig: config.requireSecret("kubeconfig") });
const vm = new Machine("worker1", {
  ip: config.require("ip"),
  sshPort: config.getNumber("sshPort") ?? 22,
  hostKey: config.require("hostKey"),
});

const api = new Release("api@shop", {
  cluster: new Cluster("main", { kubeconfig: managed.kubeconfig }),
  chart: charts.app,
  values: [{ values: { replicaCount: 2, config: { WORKER: pulumi.interpolate`${vm.ip}:9000` } } }],
});

const worker = new Service("worker", {
  hosts: {
    worker1: {
      address: vm.ip,
      port: vm.sshPort,
      user: "root",
      privateKey: config.requireSecret("privateKey"),
      hostKey: vm.hostKey,
    },
  },
  needs: [api],
  ports: { http: 9000 },
  exec: { start: "/bin/sleep infinity" },
  environments: { LISTEN: "{{ ansible_host }}:{{ service.ports.http }}", API_NAMESPACE: api.namespace },
});

// A task needs Pulumi's command plugin, which Pulumi downloads.
if (config.getBoolean("smokeTest"))
  new Task("smoke", { run: 'echo "port $PORT"', environment: { PORT: worker.ports.http }, needs: [worker] });

export const deploymentId = api.object("Deployment", "api").apply((deployment) => deployment.metadata.uid);
export const revision = api.revision;

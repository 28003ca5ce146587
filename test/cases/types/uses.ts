// What must compile, against the packed package. A name between /*?*/ and the next sign must have hover text.
import * as pulumi from "@pulumi/pulumi";
import { defineService, defineStack, type ReleaseConfig, type StackConfig, secret } from "specwave";
import { createEngine } from "specwave/ansible";
import { renderGoTemplate } from "specwave/gotemplate";
import { Cluster, Platform, Release, Service, Task } from "specwave/pulumi";
import { planOf } from "specwave/testing";
import { charts, groups, vars } from "./specwave.gen.js";

declare const text: pulumi.Output<string>;
declare const count: pulumi.Output<number>;
const chart = { name: "./chart" };

const eu = new Cluster("eu", { /*?*/ kubeconfig: text, /*?*/ context: "admin" });
const api = new Release(
  "api-eu",
  {
    /*?*/ release: "api@app",
    /*?*/ cluster: eu,
    /*?*/ chart: charts.app,
    /*?*/ timeout: "1h30m",
    /*?*/ namespace: { /*?*/ create: false, labels: { team: text } },
    /*?*/ values: ["base.yml", { values: { replicaCount: count, image: { tag: text }, /*?*/ config: { ANY: 1 } } }],
    /*?*/ sets: { "image.tag": secret("v2"), "config.KEY": text, replicaCount: null, image: { tag: "v3" } },
  },
  { retainOnDelete: true, ignoreChanges: ["sets.replicaCount"], aliases: [{ name: "api-old" }] },
);
const plain: Release = new Release("plain", { chart, values: [{ values: { any: { key: text } } }], sets: { "a.b": count } });
new Release("pinned", { chart: { ...charts.app, version: text }, sets: pulumi.output({ replicaCount: 1 }), needs: [api, plain] });

export const names: pulumi.Output<string>[] = [api./*?*/ name, api./*?*/ namespace, api./*?*/ chartVersion];
export const revision: pulumi.Output<number> = api./*?*/ revision;
export const ip = api./*?*/ object("Service", "api").apply((service) => service.status.loadBalancer.ingress[0].ip);

const worker = new Service("worker", {
  /*?*/ hosts: { web1: { /*?*/ address: text, user: "admin", /*?*/ privateKey: text, hostKey: text, port: count } },
  /*?*/ vars: ["vars/common.yml", { values: { db_host: text } }],
  /*?*/ ports: { http: 8080 },
  /*?*/ deploy: { /*?*/ probe: { /*?*/ port: count } },
  environments: { A: text },
  "x-own": 1,
  /*?*/ needs: { releases: { "api@app": {} } },
});
export const port: pulumi.Output<number> = worker./*?*/ ports.http;
export const hosts: pulumi.Output<string[]> = worker.hosts;

const web = defineService({ /*?*/ name: "web", /*?*/ group: groups.web, ports: { http: 8080 }, limits: { /*?*/ mem: "1G" } });
export const literals: ["web", 8080, "1G"] = [web.name, web.ports.http, web.limits.mem];
const balancer = defineService({
  name: "lb",
  group: [groups.web],
  environments: { UPSTREAM: web.ports.http, LOG: vars.log_level },
  needs: { matchLabelsExpressions: [{ key: "tier", operator: "In", values: ["web"] }] },
  files: { "/etc/lb.conf": { content: secret("x") } },
  "x-own": { any: 1 },
});

const stack: StackConfig = defineStack({
  /*?*/ defaults: { chart: charts.app, sets: { replicaCount: 2 } },
  /*?*/ releases: {
    "db@data": { chart, sets: { anything: [1] } },
    "api@app": { /*?*/ autoRollback: true, needs: { releases: { "db@data": { /*?*/ optional: true } } }, sets: { "image.tag": "v2" } },
  },
  /*?*/ services: { /*?*/ inventory: "hosts.ini", specs: ["specs/*.yml", web, balancer] },
  tasks: { migrate: { /*?*/ run: "true", needs: { releases: { "api@app": {} } } }, after: { run: "true", needs: { tasks: { migrate: {} } } } },
});
defineStack(stack);
defineStack({ tasks: { base: { /*?*/ playbook: "site.yml", tags: ["base"] } } });
declare const computed: Record<string, ReleaseConfig>;
defineStack({ releases: computed, tasks: { a: { run: "true", needs: { releases: { "any@name": {} } } } } });
defineStack({ manifest: "nelmwave.yml", releases: { a: { chart, needs: { releases: { "from@manifest": {} } } } } });

const withInputs = defineStack(({ config, inputs }) => ({
  releases: {
    "api@app": {
      chart: charts.app,
      engine: "helm",
      values: [{ values: { image: { tag: config./*?*/ require("tag") } } }],
      sets: { "config.DB": inputs.dbHost, "config.URL": `db://${inputs.dbHost}`, "config.KEY": config.requireSecret("key") },
    },
  },
  services: { vars: [{ values: { db: inputs.dbHost } }], specs: [web] },
}));
const platform = new Platform("platform", withInputs, { /*?*/ inputs: { dbHost: text } });
const migrate = new Task("migrate", { run: "./migrate.sh", needs: [worker, platform./*?*/ release("api@app")] });
export const printed: pulumi.Output<string> = migrate./*?*/ stdout;

planOf(stack).then((plan) => {
  const replicas: number = plan./*?*/ release("api@app").object("Deployment", "api").spec.replicas;
  const file: string = plan.service("api").host("web1")./*?*/ file("/etc/api/environment");
  return [replicas, file, createEngine, renderGoTemplate];
});

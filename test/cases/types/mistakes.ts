// Each line that ends in a comment must fail to compile, with an error that matches the comment.
import type * as pulumi from "@pulumi/pulumi";
import { defineService, defineStack } from "specwave";
import { Cluster, Release, Service, Task } from "specwave/pulumi";
import { charts, groups, vars } from "./specwave.gen.js";

declare const text: pulumi.Output<string>;
declare const other: pulumi.CustomResource;
const chart = { name: "./chart" };

new Release("a", {}); // 'chart' is missing.*ReleaseArgs
new Release("a", { chart, timout: "5m" }); // 'timout' does not exist in type 'ReleaseArgs
new Release("a", { chart, timeout: "5 minutes" }); // Duration
new Release("a", { chart, timeout: 300 }); // Duration
new Release("a", { chart, labels: { tier: text } }); // Output<string>
new Release("a", { chart, cluster: "eu" }); // Cluster
new Release("a", { chart: charts.ap }); // 'ap' does not exist
new Release("a", { chart: charts.app, values: [{ values: { replicaCont: 3 } }] }); // 'replicaCont' does not exist.*AppValues
new Release("a", { chart: charts.app, values: [{ values: { image: { tga: "v2" } } }] }); // 'tga' does not exist.*AppValuesImage
new Release("a", { chart: charts.app, values: [{ values: { replicaCount: "three" } }] }); // 'string' is not assignable
new Release("a", { chart: charts.app, values: [{ values: { replicaCount: text } }] }); // Output<string>
new Release("a", { chart: charts.app, sets: { "image.tga": "v2" } }); // NotInChart<"image.tga">
new Release("a", { chart: charts.app, sets: { replicaCount: true } }); // not assignable
new Release("a", { chart }).revison; // 'revison' does not exist
new Cluster("eu", { context: "admin" }); // 'kubeconfig' is missing
new Task("a", { run: "true", needs: [other] }); // UnitReference
new Task("a", { run: "true", needs: ["db"] }); // UnitReference
new Service("a", { hosts: { web1: { adress: text } } }); // 'adress' does not exist.*ServicesHosts
new Service("a", { hosts: text }); // Output<string>
new Service("a", { group: "web", ports: { http: 80 } }).ports.htp; // 'htp' does not exist

defineStack({ relases: {} }); // 'relases' does not exist
defineStack({ releases: { a: { chrat: chart } } }); // 'chrat' does not exist
defineStack({ releases: { "db@data": { chart }, a: { chart, needs: { releases: { "db@dta": {} } } } } }); // "db@dta"' does not exist
defineStack({ tasks: { a: { dir: "scripts" } } }); // 'run' is missing
defineStack({ tasks: { a: { run: "true", evironment: {} } } }); // 'evironment' does not exist
defineStack({ tasks: { a: { run: "true", needs: { tasks: { b: {} } } } } }); // 'b' does not exist
defineStack({ releases: { a: { chart: charts.app, values: [{ values: { imag: {} } }] } } }); // 'imag' does not exist in type 'AppValues'
defineStack({ defaults: { chart: charts.app }, releases: { a: { sets: { "image.tga": "v2" } } } }); // NotInChart
defineStack(({ inputs }) => ({ releases: { a: { chart, sets: { db: inputs.db }, timout: "5m" } } })); // UnknownField<"timout">
defineStack(() => ({ releases: { a: { chart: charts.app, values: [{ values: { image: { tag: "v2", tga: "v2" } } }] } } })); // UnknownField<"tga">
defineStack(() => ({ releases: { a: { chart }, b: { chart, needs: { releases: { a: {}, c: {} } } } } })); // UnknownField<"c">
defineStack(({ inputs }) => ({ releases: { a: { chart, sets: { db: inputs.db.toUpperCase() } } } })); // 'toUpperCase' does not exist on type 'StackInput'

defineService({ name: "a", group: groups.wbe }); // 'wbe' does not exist
defineService({ name: "a", environments: { LOG: vars.log_levl } }); // 'log_levl' does not exist
defineService({ name: "a", prots: { http: 80 } }); // 'prots' does not exist in type 'ServiceSpec'
defineService({ name: "a", deploy: { serial: 1, prob: {} } }); // 'prob' does not exist in type 'ServiceDeploy'
defineService({ name: "a", ports: { http: 80 } }).ports.htp; // 'htp' does not exist
defineService({ group: "web" }); // 'name' is missing

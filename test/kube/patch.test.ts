import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { load } from "js-yaml";
import { applyJsonPatch, applyMergePatch } from "../../src/kube/patch.ts";
import { isolatedEnv, tempProject } from "../support/project.ts";
import { runTool } from "../support/releases.ts";
import { requires } from "../support/tools.ts";

const named = (apiVersion, kind, rest) => ({ apiVersion, kind, ...rest, metadata: { name: "a", ...rest.metadata } });
const pods = (spec, metadata) => named("apps/v1", "Deployment", { metadata, spec: { template: { spec } } });
const env = (...names) => names.map((name) => ({ name, value: name.toLowerCase() }));
const BASE = pods(
  {
    containers: [
      { name: "one", args: ["a", "b"], env: env("A", "B", "C"), ports: [{ containerPort: 80, name: "http" }] },
      { name: "two", volumeMounts: [{ name: "v", mountPath: "/v" }] },
    ],
    tolerations: [{ key: "old" }],
    volumes: [{ name: "v", emptyDir: { medium: "Memory" } }],
  },
  { labels: { keep: "1", drop: "1" }, finalizers: ["a/b"] },
);
const container = (fields) => pods({ containers: [{ name: "one", ...fields }] });
const AT = "/spec/template/spec/containers";

const CASES = {
  "a new item and a changed one": [BASE, container({ env: [...env("D"), { name: "B", value: "x" }] })],
  "an item that is not the first": [
    BASE,
    pods({ containers: [{ name: "two", volumeMounts: [{ name: "w", mountPath: "/w" }] }] }),
  ],
  "a deleted item": [BASE, container({ env: [{ name: "B", $patch: "delete" }] })],
  "a replaced list": [BASE, container({ env: [{ $patch: "replace" }, ...env("Z")] })],
  "a replaced map": [BASE, pods({ volumes: [{ name: "v", emptyDir: { $patch: "replace", sizeLimit: "1Gi" } }] })],
  "lists with no key": [BASE, pods({ containers: [{ name: "one", args: ["c"] }], tolerations: [{ key: "new" }] })],
  "null and finalizers": [BASE, pods({ tolerations: null }, { labels: { added: "1" }, finalizers: ["c/d"] })],
  "a container's port": [BASE, container({ ports: [{ containerPort: 80, name: "web" }] })],
  "a Service's ports": [
    named("v1", "Service", {
      spec: {
        ports: [
          { port: 80, name: "a" },
          { port: 81, name: "b" },
        ],
      },
    }),
    named("v1", "Service", { spec: { ports: [{ port: 81, nodePort: 30081 }] } }),
  ],
  "a custom resource": [
    named("example.test/v1", "Widget", { spec: { env: env("A"), size: 1 } }),
    named("example.test/v1", "Widget", { spec: { env: env("B") } }),
  ],
  "every JSON operation": [
    BASE,
    [
      { op: "test", path: `${AT}/0/name`, value: "one" },
      { op: "add", path: `${AT}/0/args/-`, value: "last" },
      { op: "add", path: `${AT}/0/args/0`, value: "first" },
      { op: "replace", path: `${AT}/0/env/1`, value: { name: "R" } },
      { op: "replace", path: "/metadata/labels/a~1b", value: "new" },
      { op: "copy", from: `${AT}/0/ports`, path: `${AT}/1/ports` },
      { op: "move", from: "/metadata/labels/drop", path: "/metadata/labels/moved" },
      { op: "remove", path: `${AT}/0/env/0` },
    ],
  ],
};

describe("a patch gives what Kustomize gives", requires("kubectl"), () => {
  for (const [name, [object, patch]] of Object.entries(CASES)) {
    test(name, async () => {
      const kustomization = {
        resources: ["object.json"],
        patches: [{ target: { name: "a" }, patch: JSON.stringify(patch) }],
      };
      const folder = tempProject({
        "object.json": JSON.stringify(object),
        "kustomization.yaml": JSON.stringify(kustomization),
      });
      const expected = load(await runTool("kubectl", ["kustomize", folder], { env: isolatedEnv() }));
      const copy = JSON.parse(JSON.stringify(patch));
      assert.deepEqual(
        Array.isArray(copy) ? applyJsonPatch(object, copy) : applyMergePatch(object, copy, "kustomize"),
        expected,
      );
    });
  }
});

test("a stack's patch leaves a list in the order that Kubernetes does", requires("kubectl"), async () => {
  const listing = (names, image) => pods({ initContainers: [...names].map((name) => ({ name, image })) });
  const object = listing("abcd", "old");
  const file = join(tempProject({ "object.json": JSON.stringify(object) }), "object.json");
  for (const names of ["c", "n", "cn", "nc", "db", "bnd"]) {
    const patch = listing(names, "new");
    const args = ["patch", "--local", "-f", file, "-p", JSON.stringify(patch), "-o", "json"];
    const expected = JSON.parse(await runTool("kubectl", args, { env: isolatedEnv() }));
    assert.deepEqual(applyMergePatch(object, patch, "kubernetes"), expected, names);
  }
});

test("a patch that cannot be applied says why", () => {
  assert.throws(
    () => applyMergePatch(BASE, pods({ containers: [{ image: "a" }] }), "kubernetes"),
    /each item of containers needs its name/,
  );
  assert.throws(
    () => applyMergePatch(BASE, { spec: { $retainKeys: [] } }, "kubernetes"),
    /\$retainKeys is not supported/,
  );
  assert.throws(() => applyJsonPatch(BASE, [{ op: "add", path: "/a/b", value: 1 }]), /no place for \/a\/b/);
  assert.throws(() => applyJsonPatch(BASE, [{ op: "add", path: `${AT}/7`, value: 1 }]), /no place/);
  assert.throws(() => applyJsonPatch(BASE, [{ op: "test", path: "/kind", value: "Pod" }]), /not what the test expects/);
});

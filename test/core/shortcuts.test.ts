import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { globSync } from "tinyglobby";
import * as z from "zod/mini";
import { fromPlain, toPlain, UnsafeText, VaultText } from "../../src/core/data.ts";
import { scanEnvFile } from "../../src/core/env-file.ts";
import { displayPath, resolveFrom } from "../../src/core/files.ts";
import { surelyFits } from "../../src/core/schema-fit.ts";
import { compareText } from "../../src/jinja/values/text.ts";
import { findSpecFiles } from "../../src/specs/build/find.ts";
import { serviceSchema } from "../../src/specs/build/service-schema.ts";
import { tempProject } from "../support/project.ts";

// Each of these stands in for a library where that is quicker, and is held to it here.

test("paths resolve as Node resolves them", () => {
  const path = fc
    .array(fc.constantFrom("/", "/", "a", "b.c", ".", "..", "..."), { maxLength: 7 })
    .map((all) => all.join(""));
  fc.assert(
    fc.property(path, path, (folder, inner) => {
      assert.equal(resolveFrom(folder, inner), resolve(folder, inner));
      const steps = relative(folder, resolve(folder, inner));
      assert.equal(displayPath(folder, inner), /^\.\.(\/|$)/.test(steps) ? inner : steps || ".");
    }),
    { seed: 1, numRuns: 20_000 },
  );
});

test("a folder of specs is listed as the glob library lists it", () => {
  const extras = [[], [".hidden.yml"], ["folder.yml/inner.yml"], ["a b.yml", "[x].yml", "c.YML", "d.yml~", "e.yaml"]];
  for (const [index, names] of extras.entries()) {
    const root = tempProject(Object.fromEntries(["a.yml", "b.c.yml", ...names].map((name) => [`specs/${name}`, ""])));
    if (index === 1) symlinkSync("a.yml", join(root, "specs/link.yml"));
    const found = findSpecFiles(root, [{ pattern: "specs/*.yml", at: { file: "stack.yml" } }]);
    assert.deepEqual(found, globSync("specs/*.yml", { cwd: root, expandDirectories: false }).sort());
  }
});

test("an environment file's line ends at the first break that no backslash escapes", () => {
  const value = fc.array(fc.constantFrom("\\", "\\", "\n", "a"), { maxLength: 8 }).map((all) => all.join(""));
  fc.assert(
    fc.property(value, fc.constantFrom("A=", "A='\\'", "# "), (rest, start) => {
      const [line] = /^(?:[^\\\n]|\\.?)*/s.exec(rest);
      assert.equal(scanEnvFile(start + rest)[0].end, start.length + line.length);
    }),
    { seed: 1, numRuns: 5000 },
  );
});

test("texts are ordered by code point, as their UTF-8 is", () => {
  const text = fc.array(fc.constantFrom(..."\0aé\ue000\uffff😀😁𐀀"), { maxLength: 3 }).map((all) => all.join(""));
  fc.assert(
    fc.property(text, text, (a, b) => {
      assert.equal(Math.sign(compareText(a, b)), Buffer.compare(Buffer.from(a), Buffer.from(b)));
    }),
    { seed: 1, numRuns: 5000 },
  );
});

const SPEC = {
  group: "web",
  version: "{{ v }}",
  spec_import: ["a.yml"],
  labels: { tier: "db", size: 2 },
  needs: {
    services: { db: { optional: true }, cache: null },
    matchLabels: { tier: "db" },
    matchLabelsExpressions: [{ key: "a", operator: "In", values: ["b"] }],
  },
  ports: { http: 80 },
  deploy: { serial: "25%", auto_rollback: false, probe: { type: "tcp", port: "80", interval: 0.5 } },
  limits: { mem: "1G", no_file: "unlimited", nice: -5 },
  exec: { start: ["/bin/a", 1], stop: null },
  environments: { A: [1] },
  files: { "/etc/a": { content: "x", mode: "0644", template: false } },
};
const VALUES = [
  ...[null, true, 0n, 2n ** 60n, 1.5, 2, Number.NaN, Number.POSITIVE_INFINITY, "", "a b", "{{ a }}", "5%", "In", "tcp"],
  ...[[], ["a"], [1n], [[]], new VaultText("x"), new UnsafeText("x"), new Map(), new Map([[1n, "a"]])],
];
const KEYS = ["key", "values", "port", "typo", "a b", "__proto__", "constructor", 1n, null];

function containersIn(data) {
  return data instanceof Map || Array.isArray(data) ? [data, ...[...data.values()].flatMap(containersIn)] : [];
}

test("what surely fits a schema is what zod accepts", () => {
  assert.ok(surelyFits(serviceSchema, fromPlain(SPEC)));
  const schemas = [
    serviceSchema,
    z.extend(serviceSchema, { name: z.string(), ports: z.record(z.enum(["http", "grpc"]), z.int()) }),
  ];
  const edit = fc.tuple(
    fc.nat(),
    fc.nat(),
    fc.option(fc.constantFrom(...KEYS), { nil: undefined, freq: 2 }),
    fc.constantFrom(undefined, ...VALUES),
  );
  const verdicts = new Set();
  fc.assert(
    fc.property(edit, ([place, entry, newKey, value]) => {
      const data = fromPlain(SPEC);
      const containers = containersIn(data);
      const container = containers[place % containers.length];
      const keys = [...container.keys()];
      const key = keys[entry % keys.length];
      if (Array.isArray(container)) container.splice(key, 1, ...(value === undefined ? [] : [value]));
      else if (value === undefined) container.delete(key);
      else container.set(newKey === undefined ? key : newKey, value);
      for (const schema of schemas) {
        const fits = surelyFits(schema, data);
        verdicts.add(fits);
        if (fits) assert.equal(schema.safeParse(toPlain(data)).error, undefined);
      }
    }),
    { seed: 1, numRuns: 10_000 },
  );
  assert.equal(verdicts.size, 2);
});

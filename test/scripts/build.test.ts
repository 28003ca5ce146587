import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exec } from "../../src/core/exec.ts";
import { ROOT } from "../support/project.ts";

const DIST = join(ROOT, "dist");

test("`import` and `require` give the same copy of every export", async () => {
  for (const name of ["index", "ansible", "gotemplate", "pulumi"]) {
    const script = `
      const required = require(${JSON.stringify(join(DIST, "cjs", `${name}.cjs`))});
      import(${JSON.stringify(join(DIST, `${name}.js`))}).then((imported) => {
        assert.ok(Object.keys(required).length > 0);
        assert.deepStrictEqual({ ...imported }, { ...required });
      });`;
    const { code, stderr } = await exec(process.execPath, ["-e", script]);
    assert.equal(code, 0, stderr);
  }
});

test("each chunk loads first and alone, even where `require` cannot load an ES module, as before Node 20.19", async () => {
  const chunks = readdirSync(join(DIST, "cjs")).filter((name) => !["cli.cjs", "provider.cjs"].includes(name));
  const script = `
    const folder = ${JSON.stringify(join(DIST, "cjs/"))};
    for (const chunk of process.argv.slice(1)) {
      for (const path of Object.keys(require.cache)) if (path.startsWith(folder)) delete require.cache[path];
      require(folder + chunk);
    }
    console.log(process.argv.length - 1);`;
  const flag = "--no-experimental-require-module";
  const flags = process.allowedNodeEnvironmentFlags.has(flag) ? [flag] : [];
  const { stdout, stderr } = await exec(process.execPath, [...flags, "-e", script, ...chunks]);
  assert.deepEqual({ stdout, stderr }, { stdout: `${chunks.length}\n`, stderr: "" });
});

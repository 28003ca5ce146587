import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { globSync } from "tinyglobby";
import { generatedFiles } from "../../scripts/reference/index.ts";
import { COMMAND_NAMES, loadCommand } from "../../src/cli/command.ts";
import { LOG_OPTIONS } from "../../src/cli/options.ts";
import { parseAllYaml } from "../../src/core/yaml/load.ts";
import { ROOT, specwave, tempProject } from "../support/project.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const pages = globSync(["*.md", "{docs,examples,bench}/**/*.md"], { cwd: ROOT });
const samplesIn = (language) =>
  pages.flatMap((page) =>
    [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, code], index) => ({
      page,
      code,
      index,
    })),
  );

test("the reference and the JSON Schemas are current", async () => {
  for (const [path, text] of Object.entries(await generatedFiles())) {
    assert.equal(read(path), text, `${path} is stale: run npm run generate`);
  }
});

test("every TypeScript sample compiles, and a wrong field does not", async () => {
  const samples = samplesIn("ts").map(({ page, code, index }) => [
    `${page.replaceAll("/", "-")}-${index}.ts`,
    `${code}\nexport {};`,
  ]);
  const compilerOptions = {
    typeRoots: [join(ROOT, "node_modules/@types")],
    paths: {
      "specwave/pulumi": [join(ROOT, "src/components/index.ts")],
      "specwave/*": [join(ROOT, "src/*/index.ts")],
      specwave: [join(ROOT, "src/index.ts")],
    },
  };
  const dir = tempProject({
    ...Object.fromEntries(samples),
    "wrong.ts": `import { defineService, defineStack } from "specwave";
// @ts-expect-error
defineStack({ releases: { api: { autoRolback: true } } });
// @ts-expect-error
defineStack({ releases: { api: { deletePropagation: "foreground" } } });
// @ts-expect-error
defineStack({ releases: { api: { namespace: "production" } } });
// @ts-expect-error
defineStack({ tasks: { migrate: {} } });
// @ts-expect-error
defineStack({ services: { inventory: "hosts", spec: [] } });
// @ts-expect-error
defineService({ name: "api", group: "web", limits: { memory: "1G" } });`,
    "hosts.ini": "[web]\nweb1 log_level=info\n",
    "package.json": '{ "type": "module" }',
    "tsconfig.json": JSON.stringify({ extends: join(ROOT, "tsconfig.json"), compilerOptions, include: ["*.ts"] }),
  });
  await specwave(dir, [
    "types",
    "--out=specwave.gen.ts",
    `--chart=${ROOT}/examples/charts/app`,
    "--inventory=hosts.ini",
  ]);
  symlinkSync(join(ROOT, "node_modules"), join(dir, "node_modules"));
  const { status, stdout } = spawnSync(join(ROOT, "node_modules/.bin/tsc"), { cwd: dir, encoding: "utf8" });
  assert.ok(samples.length > 0);
  assert.equal(status, 0, stdout);
});

test("every YAML sample parses", () => {
  const samples = samplesIn("yaml").filter(({ code }) => !code.includes("[["));
  assert.ok(samples.length > 0);
  for (const { page, code } of samples) parseAllYaml(code, { file: page, strict: true });
});

test("every command in a shell sample or an example of --help exists, with those flags", async () => {
  const commands = await Promise.all(COMMAND_NAMES.map(async (name) => ({ name, ...(await loadCommand(name)) })));
  const texts = [...samplesIn("sh").map(({ code }) => code), ...commands.flatMap(({ examples }) => examples)];
  const uses = texts.flatMap((text) => [
    ...text.replace(/\\\n/g, " ").matchAll(/(?:^|[ (])specwave ([a-z-]+)([^#|>)&;\n]*)/gm),
  ]);
  assert.ok(uses.length > commands.length);
  for (const [line, name, rest] of uses) {
    const command = commands.find((each) => each.name === name || each.aliases?.includes(name));
    assert.ok(command, line);
    const known = [...command.options, ...LOG_OPTIONS].flatMap(({ flags }) => flags.split(/[ ,]+/));
    for (const flag of rest.match(/(?<= )--?[a-zA-Z][\w-]*/g) ?? [])
      assert.ok(flag === "--help" || known.includes(flag), `${flag} in ${line}`);
  }
});

test("every link leads to a file, and to a heading that it has", () => {
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  for (const page of pages) {
    const prose = read(page)
      .replace(/^```.*?^```/gms, "")
      .replace(/`[^`\n]*`/g, "");
    for (const [link, path, anchor] of prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      assert.ok(existsSync(join(ROOT, target)), `${page}: ${link}`);
      if (anchor) assert.ok(anchorsOf(target).includes(anchor), `${page}: ${link}`);
    }
  }
});

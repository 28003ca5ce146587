import assert from "node:assert/strict";
import { findTool } from "../../scripts/tools/find.ts";
import { SpecwaveError } from "../../src/core/errors.ts";
import { exec } from "../../src/core/exec.ts";
import { logSettings } from "../../src/core/log.ts";
import { resolveSources } from "../../src/releases/build/resolve.ts";
import { tempProject } from "./project.ts";

/** What has been logged. */
export const logged = [];
logSettings.write = (line) => logged.push(line);

const refs = (list) =>
  list.map((each, index) => ({ ...(each.src ? each : { src: each }), at: { file: "nelmwave.yml", line: index + 1 } }));

/** Resolves the sources of `api@app` in a new project. Nothing of the user's environment is seen but PATH. */
export function resolveIn({ files = {}, stores = [], values = [], env = {}, cache = undefined }) {
  const root = tempProject(files);
  return resolveSources({
    root,
    release: "api@app",
    stores: refs(stores),
    values: refs(values),
    env: { PATH: process.env.PATH, HOME: root, ...env },
    cache,
  });
}

export const valuesOf = async (src, env = {}) => (await resolveIn({ values: [src], env })).values.json;

export const rendered = async (template, options = {}) =>
  (
    await resolveIn({
      ...options,
      files: { ...options.files, "t.tpl": template },
      stores: [...(options.stores ?? []), "t.tpl"],
    })
  ).stores.at(-1).content;

/** The message that a promise is rejected with. */
export async function failureOf(promise) {
  const error = await promise.then(
    () => assert.fail("it did not fail"),
    (thrown) => thrown,
  );
  assert.ok(error instanceof SpecwaveError, error.stack);
  return error.message;
}

/** Runs a tool that must succeed, and gives its output. */
export async function run(tool, args, options = {}) {
  const { code, stdout, stderr } = await exec(findTool(tool), args, options);
  assert.equal(code, 0, stderr);
  return stdout;
}

export async function ageKey() {
  const identity = await run("age-keygen", []);
  return { identity, recipient: /age1\w+/.exec(identity)[0] };
}

/** Runs the real sops on a file that holds `text`. */
export function sops(args, format, text, { env = {}, files = {} } = {}) {
  const cwd = tempProject({ ...files, file: text });
  const isolated = { HOME: cwd, XDG_CONFIG_HOME: cwd, SOPS_DISABLE_VERSION_CHECK: "1", ...env };
  return run("sops", [...args, "--input-type", format, "--output-type", format, "file"], { cwd, env: isolated });
}

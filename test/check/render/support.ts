import assert from "node:assert/strict";
import { commitAll } from "../../../scripts/rig/estate.ts";
import { project } from "../../specs/build/support.ts";
import { specwave, writeFiles } from "../../support/project.ts";

/** The tests' own CI must not choose their baseline. */
const NO_CI = {
  GITHUB_BASE_REF: undefined,
  CI_DEFAULT_BRANCH: undefined,
  CI_MERGE_REQUEST_TARGET_BRANCH_NAME: undefined,
  CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME: undefined,
  CI_MERGE_REQUEST_DIFF_BASE_SHA: undefined,
};

/** A repository with `files` committed, and `edits` in its working tree. The vault password is ignored by git. */
export function repository(files, edits = {}) {
  const root = commitAll(project({ ".gitignore": ".password\n", ...files }));
  writeFiles(root, edits);
  return root;
}

export const check = (root, args = [], { env, ...options } = {}) =>
  specwave(root, ["render-check", ...args], { env: { ...NO_CI, ...env }, ...options });

/** The exit code, the rows, and each unit's verdict. */
export async function checkJson(root, args = [], options = {}) {
  const { code, stdout, stderr } = await check(root, ["--json", ...args], options);
  assert.ok(stdout, stderr);
  const { results } = JSON.parse(stdout);
  return { code, results, verdicts: Object.fromEntries(results.map(({ unit, verdict }) => [unit, verdict])) };
}

import { buildPlan } from "../../src/plan/build.ts";
import { loadStack } from "../../src/plan/load.ts";
import { findTarget } from "../../src/plan/target.ts";
import { tempProject } from "./project.ts";

export const CHART = {
  "chart/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n",
  "chart/templates/settings.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n",
};

/** The plan of a project's only stack. The project has a chart at ./chart. */
export async function planOf(files) {
  return buildPlan(await loadStack(findTarget({}, tempProject({ ...CHART, ...files }))));
}

/** Why it does not build, a line a problem: `file:line message (hint)`. */
export async function problemsOf(files) {
  const error = await planOf(files).then(
    () => new Error("the stack builds"),
    (reason) => reason,
  );
  if (!error.problems) throw error;
  return error.problems.map(({ at, message, hint }) => `${at?.file}:${at?.line} ${message}${hint ? ` (${hint})` : ""}`);
}

import { tryFindTool } from "../../scripts/tools/find.ts";

/** Building these takes longer than all of .ci/run may. */
const GO_BUILDS = ["pulumi-resource-kubernetes", "pulumi-newest/pulumi"];

/**
 * Options for `test` and `describe`: skips loudly when a tool is missing, and under CI fails instead.
 * @example describe("releases", requires("helm", "etcd"), () => {})
 */
export function requires(...names) {
  const built = names.filter((name) => GO_BUILDS.includes(name));
  if (built.length > 0 && process.env.SPECWAVE_TEST_GO_BUILDS === "skip")
    return unavailable(`${built.join(", ")} is built with Go, so .ci/full runs this`, { optional: true });
  const missing = names.filter((name) => !tryFindTool(name));
  return missing.length === 0 ? {} : unavailable(`${missing.join(", ")} not found`);
}

/** The same for something other than a tool, such as root. What is `optional` is skipped under CI too. */
export function unavailable(reason, { optional = false } = {}) {
  if (process.env.CI && !optional) throw new Error(`${reason}; CI must run this test`);
  console.error(`SKIPPED: ${reason}`);
  return { skip: reason };
}

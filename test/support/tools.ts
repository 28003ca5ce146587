import { tryFindTool } from "../../scripts/tools/find.ts";

/**
 * Options for `test` and `describe`: skips loudly when a tool is missing, and under CI fails instead.
 * @example describe("releases", requires("helm", "etcd"), () => {})
 */
export function requires(...names) {
  const missing = names.filter((name) => !tryFindTool(name));
  return missing.length === 0 ? {} : unavailable(`${missing.join(", ")} not found`);
}

/** The same for something other than a tool, such as root. `optional`: no registry serves it, so CI skips it too. */
export function unavailable(reason, { optional = false } = {}) {
  if (process.env.CI && !optional) throw new Error(`${reason}; CI must run this test`);
  console.error(`SKIPPED: ${reason}`);
  return { skip: reason };
}

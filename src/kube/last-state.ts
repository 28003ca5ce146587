import { readLines } from "./logs.ts";
import type { KubeObject } from "./manifest.ts";
import { pathOf, type Scope } from "./objects.ts";

/** The server still tells a watch what an object was like when it was deleted. `seen` is any earlier state of it. */
export async function tryLastState(scope: Scope, seen: KubeObject): Promise<KubeObject | undefined> {
  const { name, resourceVersion } = seen.metadata;
  const query = {
    watch: "true",
    fieldSelector: `metadata.name=${name}`,
    resourceVersion: `${resourceVersion}`,
    timeoutSeconds: "3",
  };
  const path = (await pathOf(scope, seen))?.replace(/\/[^/]*$/, "") ?? "";
  for await (const line of readLines(scope.client, path, query, {})) {
    const { type, object } = JSON.parse(line);
    if (type === "DELETED") return object;
  }
  return undefined;
}

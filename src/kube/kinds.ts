// Finds a kind by any of the names that kubectl takes for it.
import type { KubeClient } from "./client.ts";

interface Resource {
  readonly name: string;
  readonly singularName?: string;
  readonly kind: string;
  readonly shortNames?: readonly string[];
}

interface Group {
  readonly name: string;
  readonly preferredVersion: { readonly groupVersion: string };
  readonly versions: readonly { readonly version: string; readonly groupVersion: string }[];
}

/** `text` is as in `deploy`, `statefulsets.apps` or `Certificate.v1.cert-manager.io`. */
export async function tryFindKind(
  client: KubeClient,
  text: string,
): Promise<{ apiVersion: string; kind: string } | undefined> {
  const [name = "", ...rest] = text.toLowerCase().split(".");
  const place = rest.join(".");
  const { groups } = await client.call<{ groups: Group[] }>("/apis");
  const others = groups.flatMap((group) => {
    if (place === "" || place === group.name) return group.preferredVersion.groupVersion;
    return group.versions.find(({ version }) => place === `${version}.${group.name}`)?.groupVersion ?? [];
  });
  for (const apiVersion of [...(/^(v1\.?)?$/.test(place) ? ["v1"] : []), ...others]) {
    // A group whose own server is down must not hide the kinds of the others.
    const list = await client
      .call<{ resources: Resource[] }>(apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`)
      .catch(() => undefined);
    const found = list?.resources.find(
      (each) =>
        !each.name.includes("/") &&
        [each.name, each.singularName, each.kind.toLowerCase(), ...(each.shortNames ?? [])].includes(name),
    );
    if (found) return { apiVersion, kind: found.kind };
  }
  return undefined;
}

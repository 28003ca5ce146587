import { relative, resolve } from "node:path";
import type { ChartArgs } from "@pulumi/kubernetes/helm/v4/chart.js";
import * as pulumi from "@pulumi/pulumi";
import { codeOf, SpecwaveError } from "../core/errors.ts";
import { parseIdentity } from "../graph/identity.ts";
import type { PlannedRelease } from "../model/release.ts";
import { resourceName, wrapSecret } from "../model/resource.ts";
import type { Folders, Reader, UnitHead } from "./unit.ts";

// `engine: "kubernetes"`: each object of the chart is a resource of Pulumi's own Kubernetes provider.

/** The whole package takes seconds to load. */
async function loadKubernetes() {
  try {
    const [{ Chart }, { NamespacePatch }, { Provider }] = await Promise.all([
      import("@pulumi/kubernetes/helm/v4/chart.js"),
      import("@pulumi/kubernetes/core/v1/namespacePatch.js"),
      import("@pulumi/kubernetes/provider.js"),
    ]);
    return { Chart, NamespacePatch, Provider };
  } catch (error) {
    if (codeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new SpecwaveError({ message: 'engine "kubernetes" needs @pulumi/kubernetes', hint: "npm install it" });
  }
}

/** Any other way to connect would have to be stored in the state, as the provider's configuration. */
function refuseConnectionFlags({ id }: UnitHead): void {
  const given = Object.keys(process.env).filter((name) => /^(SPECWAVE|NELMWAVE)_(NO_VERIFY_)?KUBE_/.test(name));
  const other = given.find((name) => process.env[name] && !name.endsWith("_KUBE_CONTEXT"));
  if (other === undefined) return;
  const flag = other
    .replace(/^[A-Z]+_/, "--")
    .replaceAll("_", "-")
    .toLowerCase();
  throw new SpecwaveError({
    message: `release ${id}: engine "kubernetes" cannot honour ${flag}`,
    hint: "set KUBECONFIG",
  });
}

function chartPath({ chart }: PlannedRelease, { root, program, plan }: Folders): string {
  if (chart.downloaded && plan) return `./${relative(program, resolve(plan, chart.downloaded.file))}`;
  if (chart.source === "local") return `./${relative(program, resolve(root, chart.path))}`;
  return chart.name.replace(/^oci\+http:/, "oci:");
}

function remoteChart({ chart }: PlannedRelease, { root, program }: Folders) {
  if (chart.source === "local" || chart.downloaded) return {};
  const { url, username, password, caFile, certFile, keyFile, provenanceStrategy, provenanceKeyring } =
    chart.repository ?? {};
  const asset = (path?: string) =>
    path ? new pulumi.asset.FileAsset(relative(program, resolve(root, path))) : undefined;
  return {
    version: chart.version,
    plainHttp: [chart.name, url].some((address) => address?.startsWith("oci+http:")),
    verify: provenanceStrategy === "always",
    keyring: asset(provenanceKeyring),
    repositoryOpts: {
      repo: chart.source === "repository" ? url : undefined,
      username,
      password: password && pulumi.secret(password.text),
      caFile: asset(caFile),
      certFile: asset(certFile),
      keyFile: asset(keyFile),
    },
  };
}

function chartArgs(read: Reader<PlannedRelease>, folders: Folders): ChartArgs {
  const remote = read((release) => remoteChart(release, folders));
  return {
    chart: read((release) => chartPath(release, folders)),
    name: read(({ name }) => name),
    namespace: read(({ namespaceName }) => namespaceName),
    // As a file: Pulumi would drop a `null`, which is how a chart's default is deleted.
    valueYamlFiles: pulumi.secret(read(({ values }) => [new pulumi.asset.StringAsset(JSON.stringify(values.json))])),
    skipCrds: read(({ installCRDs }) => !installCRDs),
    version: remote.apply(({ version }) => version),
    plainHttp: remote.apply(({ plainHttp }) => plainHttp),
    verify: remote.apply(({ verify }) => verify),
    keyring: remote.apply(({ keyring }) => keyring),
    repositoryOpts: remote.apply(({ repositoryOpts }) => repositoryOpts),
  };
}

/** The provider does not follow a secret through a chart, so all of an object but its name counts as one. */
function hideContent({ apiVersion, kind, metadata, ...content }: pulumi.Inputs): pulumi.Inputs {
  // Not `pulumi.secret`: in an inline program a transform runs outside the SDK's context, which drops the mark.
  const hide = (fields: object): object =>
    Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, wrapSecret(value)]));
  const { name, namespace, ...rest } = metadata ?? {};
  return { apiVersion, kind, metadata: { name, namespace, ...hide(rest) }, ...hide(content) };
}

/** The chart's objects wait for `after` themselves: a component that waits on a failure would end the whole run. */
function shapeObjects(
  release: () => PlannedRelease | undefined,
  after: readonly pulumi.Resource[],
): pulumi.ResourceTransform {
  return ({ custom, props, opts }) => {
    if (!custom) return undefined;
    const timeout = `${Math.ceil(release()?.timeoutSeconds ?? 24 * 3600)}s`;
    const customTimeouts = { create: timeout, update: timeout, delete: timeout };
    return {
      props: release()?.values.secrets.length === 0 ? props : hideContent(props),
      opts: pulumi.mergeOptions(opts, { dependsOn: [...after], customTimeouts }),
    };
  };
}

/** Gives what a dependent of the release waits for. */
export async function registerChart(
  head: UnitHead,
  read: Reader<PlannedRelease>,
  folders: Folders,
  unit: pulumi.Resource,
): Promise<pulumi.Resource[]> {
  refuseConnectionFlags(head);
  const { Chart, NamespacePatch, Provider } = await loadKubernetes();
  const name = resourceName(head.id);
  const identity = parseIdentity(head.id);
  const context = identity.context ?? (process.env.SPECWAVE_KUBE_CONTEXT || process.env.NELMWAVE_KUBE_CONTEXT);
  const options = { parent: unit, provider: context ? new Provider(name, { context }, { parent: unit }) : undefined };
  const after = [unit];
  if (identity.namespace !== undefined && head.namespace?.create !== false) {
    // A patch creates the namespace if it is missing, shares it with other releases, and never deletes it.
    const metadata = read(({ namespaceName, namespace: { labels, annotations } }) => ({
      name: namespaceName,
      labels,
      annotations,
    }));
    after.push(new NamespacePatch(name, { metadata }, { ...options, dependsOn: [unit] }));
  }
  // The engine is stuck if a transform waits for a resource, so the chart waits here, with no edge in the state.
  const ready = Promise.all(after.map(({ urn }) => new Promise((resolve) => urn.apply(resolve))));
  let release: PlannedRelease | undefined;
  const noted: Reader<PlannedRelease> = (part) =>
    read(async (known) => {
      release = known;
      await ready;
      return part(known) as never;
    });
  const chart = new Chart(name, chartArgs(noted, folders), {
    ...options,
    transforms: [shapeObjects(() => release, after)],
  });
  return [...after, chart];
}

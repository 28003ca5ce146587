import { relative, resolve } from "node:path";
import type { ChartArgs } from "@pulumi/kubernetes/helm/v4/chart.js";
import * as pulumi from "@pulumi/pulumi";
import { codeOf, SpecwaveError } from "../core/errors.ts";
import { parseIdentity } from "../graph/identity.ts";
import type { GivenCluster } from "../model/from-program.ts";
import { type KubeChoice, kubeChoiceOf, kubeSettingsIn } from "../model/kube.ts";
import type { PlannedRelease } from "../model/release.ts";
import { packLocalChart } from "../plan/local-chart.ts";
import { unknownValue } from "../pulumi/internals.ts";
import { ChartObjects, urnOf } from "./chart-objects.ts";
import type { PassedOptions } from "./options.ts";
import { tryGetProgramInput } from "./program-input.ts";
import type { Folders, Reader, RegisteredUnit, UnitHead } from "./unit.ts";

// `engine: "kubernetes"`: each object of the chart is a resource of Pulumi's own Kubernetes provider.

/** The whole package takes seconds to load. */
async function loadKubernetes() {
  try {
    const [{ Chart }, { NamespacePatch }, { Provider }, { getVersion }] = await Promise.all([
      import("@pulumi/kubernetes/helm/v4/chart.js"),
      import("@pulumi/kubernetes/core/v1/namespacePatch.js"),
      import("@pulumi/kubernetes/provider.js"),
      import("@pulumi/kubernetes/utilities.js") as Promise<{ getVersion(): string }>,
    ]);
    return { Chart, NamespacePatch, Provider, getVersion };
  } catch (error) {
    if (codeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new SpecwaveError({ message: 'engine "kubernetes" needs @pulumi/kubernetes', hint: "npm install it" });
  }
}

/** Any other way to connect would have to be stored in the state, as the provider's configuration. */
function refuseConnectionFlags({ id }: UnitHead, { flags: [flag] }: KubeChoice): void {
  if (flag === undefined) return;
  throw new SpecwaveError({
    message: `release ${id}: engine "kubernetes" cannot honour ${flag}`,
    hint: "set KUBECONFIG",
  });
}

async function chartPath({ chart }: PlannedRelease, { root, program, plan }: Folders): Promise<string> {
  if (chart.downloaded && plan) return `./${relative(program, resolve(plan, chart.downloaded.file))}`;
  if (chart.source === "local") return packLocalChart(chart, { root });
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

/** Gives what a dependent of the release waits for. */
export async function registerChart(
  head: UnitHead,
  name: string,
  read: Reader<PlannedRelease>,
  folders: Folders,
  unit: pulumi.Resource,
  {
    retainOnDelete,
    kube: given,
    cluster,
  }: PassedOptions & { readonly kube?: KubeChoice; readonly cluster?: GivenCluster },
): Promise<Pick<RegisteredUnit, "resources">> {
  const kube = given ?? (await tryGetProgramInput())?.kube ?? kubeChoiceOf(kubeSettingsIn(process.env));
  if (!cluster) refuseConnectionFlags(head, kube);
  const { Chart, NamespacePatch, Provider, getVersion } = await loadKubernetes();
  const identity = parseIdentity(head.id);
  const context = cluster ? cluster.context : (identity.context ?? kube.context);
  const kubeconfig = cluster && pulumi.secret(cluster.kubeconfig ?? unknownValue(pulumi));
  // The chart and its provider hold nothing themselves. Were they protected, they would outlast a `forget`.
  const provider =
    context || cluster ? new Provider(name, { context, kubeconfig }, { parent: unit, protect: false }) : undefined;
  const options = { parent: unit, provider };
  const after = [unit];
  if (identity.namespace !== undefined && head.namespace?.create !== false) {
    // A patch creates the namespace if it is missing, shares it with other releases, and never deletes it.
    const metadata = read(({ namespaceName, namespace: { labels, annotations } }) => ({
      name: namespaceName,
      labels,
      annotations,
    }));
    after.push(new NamespacePatch(name, { metadata }, { ...options, retainOnDelete, dependsOn: [unit] }));
  }
  const objects = new ChartObjects(after, { version: getVersion(), protect: head.protect, retainOnDelete });
  const chart = new Chart(name, chartArgs(objects.watch(read), folders), {
    ...options,
    protect: head.protect ? false : undefined,
    transforms: [(args) => objects.transform(args)],
  });
  return { resources: urnOf(chart).then((urn) => [...after, chart, ...objects.beneath(urn)]) };
}

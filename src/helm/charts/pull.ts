// Charts from classic repositories and OCI registries. Credentials reach Helm in private files, never as arguments.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { SpecwaveError } from "../../core/errors.ts";
import { sha256 } from "../../core/hash.ts";
import { holdsHidden, rememberSecret } from "../../core/redact.ts";
import { runCache, scratchPath, writeScratch } from "../../core/scratch.ts";
import { HelmError } from "../../model/helm-error.ts";
import type { PlannedRepository, RemoteChart } from "../../model/release.ts";
import { helmFlags, runHelm } from "../run.ts";

const DEFAULT_TIMEOUT_SECONDS = 300;
const ALIAS = "repository";

const pulls = runCache<Promise<Buffer>>();
const indexes = runCache<Promise<string[]>>();

const fromRoot = (root: string, path: string | undefined): string | undefined =>
  path === undefined ? undefined : resolve(root, path.replace(/^~(?=\/)/, homedir()));

const timeoutOf = (repository: PlannedRepository | undefined): number =>
  Math.ceil((repository?.requestTimeoutSeconds || DEFAULT_TIMEOUT_SECONDS) * 1000);

function repositoryConfig(root: string, repository: PlannedRepository): string {
  const entry = {
    name: ALIAS,
    url: repository.url,
    username: repository.username,
    password: repository.password?.text,
    caFile: fromRoot(root, repository.caFile),
    certFile: fromRoot(root, repository.certFile),
    keyFile: fromRoot(root, repository.keyFile),
    insecure_skip_tls_verify: repository.insecureSkipTLSVerify,
    pass_credentials_all: repository.passCredentials,
  };
  return JSON.stringify({ repositories: [entry] });
}

/** Where an index outlasts the run, for `skipUpdate`. */
function lastingCache(url: string): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "specwave", "helm", sha256(url).slice(0, 16));
}

/** Fetches a repository's index once, and gives the flags with which Helm finds it. */
function indexFlags(root: string, repository: PlannedRepository, mayBeOld: boolean): Promise<string[]> {
  return indexes([root, repository, mayBeOld], async () => {
    const cache = repository.skipUpdate ? lastingCache(repository.url) : scratchPath("-index");
    const config = writeScratch(".yaml", repositoryConfig(root, repository));
    const flags = helmFlags({ "repository-config": config, "repository-cache": cache });
    if (mayBeOld && existsSync(join(cache, `${ALIAS}-index.yaml`))) return flags;
    const timeoutMs = timeoutOf(repository);
    await runHelm(["repo", "update", ...flags, `--timeout=${timeoutMs * 2}ms`], { timeoutMs });
    return flags;
  });
}

/** Without credentials in the stack, Helm reads those of `helm registry login` and Docker. */
function registryFlags({ name, repository }: RemoteChart): string[] {
  const host = name.split("/")[2] ?? "";
  const auth = Buffer.from(`${repository?.username ?? ""}:${repository?.password?.text ?? ""}`).toString("base64");
  const hosts = /(^|\.)docker\.io$/.test(host) ? [host, "https://index.docker.io/v1/"] : [host];
  const auths = Object.fromEntries(hosts.map((each) => [each, { auth }]));
  return helmFlags({
    "registry-config": repository?.password && writeScratch(".json", JSON.stringify({ auths })),
    "plain-http": [name, repository?.url].some((url) => url?.startsWith("oci+http://")),
  });
}

/** A pull does not take all of these from the repository's entry. */
function tlsFlags(root: string, repository?: PlannedRepository): string[] {
  return helmFlags({
    "insecure-skip-tls-verify": repository?.insecureSkipTLSVerify,
    "ca-file": fromRoot(root, repository?.caFile),
    "cert-file": fromRoot(root, repository?.certFile),
    "key-file": fromRoot(root, repository?.keyFile),
  });
}

async function sourceArguments(root: string, chart: RemoteChart, mayBeOld: boolean): Promise<string[]> {
  if (chart.source === "oci") return [...registryFlags(chart), chart.name.replace(/^oci\+http:/, "oci:")];
  if (!chart.repository) throw new SpecwaveError(`the chart ${chart.name} names no repository`);
  return [...(await indexFlags(root, chart.repository, mayBeOld)), `${ALIAS}/${chart.name}`];
}

async function checkProvenance(root: string, archive: string, repository?: PlannedRepository): Promise<void> {
  const strategy = repository?.provenanceStrategy;
  if (strategy !== "always" && strategy !== "if-possible") return;
  if (existsSync(`${archive}.prov`)) {
    const keyring = fromRoot(root, repository?.provenanceKeyring);
    await runHelm(["verify", archive, ...helmFlags({ keyring })]).catch((error: unknown) => {
      throw error instanceof HelmError ? new HelmError(`its signature does not verify: ${error.output}`) : error;
    });
  } else if (strategy === "always") {
    throw new HelmError('it is not signed, and provenanceStrategy is "always"');
  }
}

/** `helm pull` takes a name and a version only as arguments, but a chart's dependencies are in a file. */
async function pullHidden(
  root: string,
  chart: RemoteChart,
  folder: string,
  source: readonly string[],
): Promise<Buffer> {
  const { version = "*", repository } = chart;
  const [, from, name] = /^(.*)\/([^/]*)$/.exec(source.at(-1) ?? "") ?? [];
  const isSigned = repository?.provenanceStrategy === "always" || repository?.provenanceStrategy === "if-possible";
  if (isSigned || /[:@]/.test(name ?? ""))
    throw new SpecwaveError({
      message:
        "a chart's name or version is a secret, but its signature, tag or digest would put it on Helm's command line",
      hint: "wrap it in `pulumi.unsecret`",
    });
  const dependencies = [{ name, version, repository: chart.source === "oci" ? from : `@${from}` }];
  writeFileSync(
    join(folder, "Chart.yaml"),
    JSON.stringify({ apiVersion: "v2", name: "pull", version: "0.0.0", dependencies }),
  );
  const flags = ["--skip-refresh", ...tlsFlags(root, repository), ...source.slice(0, -1)];
  await runHelm(["dependency", "update", ...flags, folder], { timeoutMs: timeoutOf(repository) });
  return readFileSync(join(folder, "charts", readdirSync(join(folder, "charts"))[0] ?? ""));
}

async function pull(root: string, chart: RemoteChart, mayBeOld: boolean): Promise<Buffer> {
  const { version, repository } = chart;
  const destination = scratchPath("-pull");
  mkdirSync(destination);
  try {
    const prov = repository?.provenanceStrategy === "always" || repository?.provenanceStrategy === "if-possible";
    const flags = helmFlags({ destination, version, prov });
    const source = await sourceArguments(root, chart, mayBeOld);
    if (holdsHidden(`${chart.name} ${version ?? ""}`)) return await pullHidden(root, chart, destination, source);
    await runHelm(["pull", ...flags, ...tlsFlags(root, repository), ...source], { timeoutMs: timeoutOf(repository) });
    const archive = join(destination, readdirSync(destination).find((file) => !file.endsWith(".prov")) ?? "");
    await checkProvenance(root, archive, repository);
    return readFileSync(archive);
  } finally {
    rmSync(destination, { recursive: true, force: true });
  }
}

function explain(error: unknown, { source, name, version, repository }: RemoteChart): unknown {
  if (!(error instanceof HelmError)) return error;
  const from = source === "repository" && repository ? ` from ${repository.url}` : "";
  const cause = error.message.replace(/\.? \(try 'helm repo update'\)/, "");
  const message = `cannot get the chart ${[name, version].join(" ").trim()}${from}: ${cause}`;
  return new SpecwaveError({
    message: message.replace(/\/\/[^/\s]*@/g, "//"),
    hint: /\b40[13]\b|unauthorized|credential/i.test(cause)
      ? "check the repository's username and password"
      : undefined,
  });
}

/**
 * A chart's archive, pulled and verified once per run. For a dependency, `skipUpdate` lets an index that was fetched
 * earlier do, as long as it has the version.
 */
export function pullChart(root: string, chart: RemoteChart, { isDependency = false } = {}): Promise<Buffer> {
  const mayBeOld = isDependency && chart.repository?.skipUpdate === true;
  if (chart.repository?.password) rememberSecret(chart.repository.password.text);
  return pulls([root, chart.name, chart.version, chart.repository, mayBeOld], () =>
    pull(root, chart, mayBeOld)
      .catch((error: unknown) => (mayBeOld ? pull(root, chart, false) : Promise.reject(error)))
      .catch((error: unknown) => Promise.reject(explain(error, chart))),
  );
}

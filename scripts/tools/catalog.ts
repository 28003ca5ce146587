/** An archive or a bare program on its makers' release page, and the file there that lists its SHA-256. */
export interface Download {
  readonly url: string;
  readonly checksums: string;
}

export interface ToolPackage {
  /** What must be found for it to count as present. `package/program` is looked for in that package alone. */
  readonly programs: readonly string[];
  /** From conda-forge. */
  readonly conda: readonly string[];
  readonly downloads?: readonly Download[];
  /** A program on PATH is used only if this run of it prints a match. */
  readonly version?: { readonly args: readonly string[]; readonly pattern: RegExp };
}

const OS = process.platform;
const ARCH = process.arch === "x64" ? "amd64" : process.arch;
const PULUMI = "3.248.0";

function fromGitHub(repository: string, tag: string, file: string, checksums: string): Download {
  const release = `https://github.com/${repository}/releases/download/${tag}`;
  return { url: `${release}/${file}`, checksums: `${release}/${checksums}` };
}

const withChecksum = (url: string, suffix: string): Download => ({ url, checksums: `${url}.${suffix}` });
const kubernetes = (program: string): Download =>
  withChecksum(`https://dl.k8s.io/release/v1.34.3/bin/${OS}/${ARCH}/${program}`, "sha256");

const ansible = (release: string, python: string): ToolPackage => ({
  programs: [`ansible-${release}/ansible-playbook`],
  conda: [`ansible-core=${release}.3`, `python=${python}`, "netaddr", "jmespath", "passlib"],
});

export const CATALOG = {
  pulumi: {
    programs: ["pulumi"],
    conda: ["pulumi-core=3.125"],
    downloads: [
      fromGitHub(
        "pulumi/pulumi",
        `v${PULUMI}`,
        `pulumi-v${PULUMI}-${OS}-${process.arch}.tar.gz`,
        `pulumi-${PULUMI}-checksums.txt`,
      ),
    ],
    version: { args: ["version"], pattern: /^v?3\.(12[5-9]|1[3-9]\d|[2-9]\d\d)\./ },
  },
  helm: {
    programs: ["helm"],
    conda: ["kubernetes-helm=4.2"],
    downloads: [withChecksum(`https://get.helm.sh/helm-v4.2.0-${OS}-${ARCH}.tar.gz`, "sha256sum")],
    version: { args: ["version", "--short"], pattern: /^v?4\./ },
  },
  etcd: {
    programs: ["etcd"],
    conda: ["etcd"],
    downloads: [fromGitHub("etcd-io/etcd", "v3.6.4", `etcd-v3.6.4-${OS}-${ARCH}.tar.gz`, "SHA256SUMS")],
  },
  kubernetes: {
    programs: ["kube-apiserver", "kube-controller-manager"],
    conda: ["kubernetes-server=1.34"],
    downloads: [kubernetes("kube-apiserver"), kubernetes("kube-controller-manager")],
  },
  kubectl: { programs: ["kubectl"], conda: ["kubernetes-client=1.34"], downloads: [kubernetes("kubectl")] },
  sops: {
    programs: ["sops"],
    conda: ["go-sops"],
    downloads: [fromGitHub("getsops/sops", "v3.13.1", `sops-v3.13.1.${OS}.${ARCH}`, "sops-v3.13.1.checksums.txt")],
  },
  helmfile: {
    programs: ["helmfile"],
    conda: ["helmfile=1.5"],
    downloads: [
      fromGitHub("helmfile/helmfile", "v1.5.2", `helmfile_1.5.2_${OS}_${ARCH}.tar.gz`, "helmfile_1.5.2_checksums.txt"),
    ],
  },
  actionlint: {
    programs: ["actionlint"],
    conda: ["actionlint"],
    downloads: [
      fromGitHub(
        "rhysd/actionlint",
        "v1.7.12",
        `actionlint_1.7.12_${OS}_${ARCH}.tar.gz`,
        "actionlint_1.7.12_checksums.txt",
      ),
    ],
  },
  age: { programs: ["age", "age-keygen"], conda: ["age"] },
  vault: { programs: ["vault"], conda: ["vault"] },
  seaweedfs: { programs: ["weed"], conda: ["seaweedfs"] },
  postgresql: { programs: ["postgres", "initdb", "psql"], conda: ["postgresql"] },
  "ansible-2.16": ansible("2.16", "3.11"),
  "ansible-2.20": ansible("2.20", "3.14"),
} satisfies Record<string, ToolPackage>;

export type ToolName = keyof typeof CATALOG;

/** What it takes to deploy a release to a throwaway cluster. */
export const DEPLOY_TOOLS: readonly ToolName[] = ["pulumi", "helm", "etcd", "kubernetes"];

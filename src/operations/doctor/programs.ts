import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import { exec, tryFindProgram } from "../../core/exec.ts";
import { type Finding, lacking, ok } from "./finding.ts";

interface Program {
  readonly name: string;
  readonly args: readonly string[];
  readonly oldest: string;
  readonly fix: string;
}

export const PROGRAMS = {
  pulumi: {
    name: "pulumi",
    args: ["version"],
    oldest: "3.125",
    fix: "install it from https://www.pulumi.com/docs/install/",
  },
  helm: {
    name: "helm",
    args: ["version", "--short"],
    oldest: "4.1.1",
    fix: "install Helm 4 from https://helm.sh/docs/intro/install/",
  },
  helmfile: {
    name: "helmfile",
    args: ["--version"],
    oldest: "1.3",
    fix: "install it from https://github.com/helmfile/helmfile/releases",
  },
  ssh: {
    name: "ssh",
    args: ["-V"],
    oldest: "7.0",
    fix: "install OpenSSH's client: `apt install openssh-client`, or your system's like",
  },
  git: {
    name: "git",
    args: ["--version"],
    oldest: "2.24",
    fix: "install git, which render-check reads its baseline with",
  },
  ansible: {
    name: "ansible-playbook",
    args: ["--version"],
    oldest: "2.10",
    fix: "install ansible-core, which runs the `deploy.roles` that need Python",
  },
} satisfies Record<string, Program>;

export async function checkProgram({ name, args, oldest, fix }: Program, needed: boolean): Promise<Finding> {
  const path = tryFindProgram(name);
  if (!path) return lacking(name, "not on PATH", fix, needed);
  const { stdout, stderr } = await exec(path, args, { env: { PULUMI_SKIP_UPDATE_CHECK: "true" }, timeoutMs: 30_000 });
  const [version] = /\d+\.\d+(?:\.\d+)?/.exec(stdout || stderr) ?? [];
  if (!version) return lacking(name, `${path} does not say its version`, fix, false);
  const tooOld = version.localeCompare(oldest, "en", { numeric: true }) < 0;
  return tooOld ? lacking(name, `${version} is older than ${oldest}`, fix, needed) : ok(name, `${version} at ${path}`);
}

/** Some distributions of Pulumi leave out the program that runs Node.js projects. */
export function checkLanguageHost(isNeeded: boolean): Finding[] {
  const pulumi = tryFindProgram("pulumi");
  const name = "pulumi-language-nodejs";
  if (!pulumi || tryFindProgram(name) || tryFindProgram(name, dirname(realpathSync(pulumi)))) return [];
  return [
    lacking(
      "pulumi",
      `${name} is missing; bare \`pulumi up\` and programs of your own need it`,
      PROGRAMS.pulumi.fix,
      isNeeded,
    ),
  ];
}

import { existsSync } from "node:fs";
import type { KubeSettings } from "../../model/kube.ts";
import type { Plan, PlannedUnit } from "../../model/plan.ts";
import { findProgramRoot } from "../../model/program.ts";
import { type BuildOptions, openStack, planOfUnits } from "../../plan/build.ts";
import { loadStack } from "../../plan/load.ts";
import { findTarget, listTargets, type Target, tryFindRoot } from "../../plan/target.ts";
import { withPulumiConfig } from "../stack-config.ts";
import { isBareProgram, type StackChoice } from "../workspace.ts";
import { type Finding, fromError, lacking, ok } from "./finding.ts";
import { checkLanguageHost, checkProgram, PROGRAMS } from "./programs.ts";
import { checkOwnProgram, checkPlugin } from "./project.ts";
import { checkCluster, checkHosts } from "./reach.ts";

export interface DoctorRequest extends BuildOptions, StackChoice {
  /** Also logs in to every host. */
  readonly hosts: boolean;
  readonly kube: KubeSettings;
}

/** Building reads each secret that the stack uses, which is the test of its passwords and keys. */
async function checkStack(
  target: Target,
  options: BuildOptions,
): Promise<{ finding: Finding; plan?: Plan; hasHelmfile: boolean }> {
  const subject = `stack ${target.name}`;
  let hasHelmfile = false;
  try {
    const stack = await loadStack(target, withPulumiConfig(target));
    hasHelmfile = stack.data.has("helmfile");
    const open = await openStack(stack, options);
    const plan = await planOfUnits(open, open.units);
    // A host's address may be one of the placeholders.
    if (stack.inputs) return { hasHelmfile, finding: ok(subject, "builds, with placeholders for its inputs") };
    return { plan, hasHelmfile, finding: ok(subject, "builds, and every vault and sops secret that it reads opens") };
  } catch (error) {
    return {
      hasHelmfile,
      finding: fromError(subject, error, `\`specwave build -s ${target.name}\` gives the whole error`),
    };
  }
}

function checkPassphrase(): Finding {
  const {
    PULUMI_CONFIG_PASSPHRASE: passphrase,
    PULUMI_CONFIG_PASSPHRASE_FILE: file,
    PULUMI_BACKEND_URL: backend,
  } = process.env;
  const subject = "passphrase";
  if (passphrase) return ok(subject, "PULUMI_CONFIG_PASSPHRASE is set");
  if (passphrase === "")
    return lacking(subject, "it is empty, so anyone with the state can read its secrets", "set a real one", false);
  if (file)
    return existsSync(file)
      ? ok(subject, `read from ${file}`)
      : lacking(subject, `${file} does not exist`, "correct PULUMI_CONFIG_PASSPHRASE_FILE");
  const detail = backend
    ? "not set, and shared state needs one unless the stack has another secrets provider"
    : "not set: local state is encrypted with a key of this user's, and bare `pulumi` will ask";
  return lacking(subject, detail, "set PULUMI_CONFIG_PASSPHRASE, the same for everyone who shares the state", false);
}

/** Checks what the chosen stack needs, or every stack. Outside a project there are none, and every program counts as needed. */
export async function doctor(options: DoctorRequest): Promise<Finding[]> {
  const root = tryFindRoot(process.cwd());
  const program = findProgramRoot(process.cwd());
  const isBare = !options.file && isBareProgram();
  const targets = isBare ? [] : options.stack || options.file ? [findTarget(options)] : root ? listTargets(root) : [];
  const own = isBare ? await checkOwnProgram(options) : undefined;
  const stacks: Awaited<ReturnType<typeof checkStack>>[] = [];
  // One at a time, as each may ask for a password.
  for (const target of targets) stacks.push(await checkStack(target, options));
  const units = stacks.flatMap(({ plan }) => plan?.units ?? []);
  const unknown = own ? !own.units : stacks.length === 0 || stacks.some(({ plan }) => !plan);
  const uses = (kind: PlannedUnit["kind"]): boolean =>
    unknown || (own?.units ?? units).some((unit) => unit.kind === kind);
  const contexts = new Set(units.flatMap((unit) => (unit.kind === "release" ? [unit.context] : [])));
  const hosts = new Map(
    units.flatMap((unit) => (unit.kind === "service" ? unit.hosts : [])).map((host) => [host.name, host]),
  );

  const findings = await Promise.all([
    checkProgram(PROGRAMS.pulumi, true),
    checkLanguageHost(isBare),
    checkPlugin(program, isBare),
    checkProgram(PROGRAMS.helm, uses("release")),
    stacks.some(({ hasHelmfile }) => hasHelmfile) ? checkProgram(PROGRAMS.helmfile, true) : [],
    checkProgram(PROGRAMS.ssh, uses("service")),
    units.some((unit) => unit.kind === "service" && unit.roles) ? checkProgram(PROGRAMS.ansible, false) : [],
    checkProgram(PROGRAMS.git, false),
    checkPassphrase(),
    own?.finding ?? [],
    ...stacks.map(({ finding }) => finding),
    ...[...contexts].map((context) => checkCluster(options.kube, context)),
    options.hosts && targets[0] ? checkHosts([...hosts.values()], targets[0].root) : [],
  ]);
  return findings.flat();
}

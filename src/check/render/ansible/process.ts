import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { VaultPasswordError } from "../../../ansible/vault/errors.ts";
import { SpecwaveError } from "../../../core/errors.ts";
import { exec, tryFindProgram } from "../../../core/exec.ts";
import { writeAtomically } from "../../../core/files.ts";
import type { ServiceCatalog } from "../../../specs/build/catalog.ts";
import { tryInlineInventory } from "../../../specs/build/inline-hosts.ts";
import type { Scratch } from "../scratch.ts";
import { type Job, outputOf, playbookOf, type Workshop } from "./playbook.ts";
import { COPY_ACTION, FAILURE_CALLBACK, FILTERS, filterPlugin } from "./plugins.ts";
import { dumpData } from "./yaml.ts";

/** What Ansible made of a job on a host. */
export type Answer = { readonly text: string } | { readonly failure: string };

interface Invocation {
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string | undefined>>;
}

const PROGRAM = "ansible-playbook";
const NO_PASSWORD = /Decryption failed|no vault secrets|Attempt to use undecryptable|vault password/i;

async function isEagerRelease(): Promise<boolean> {
  if (!tryFindProgram(PROGRAM))
    throw new SpecwaveError({
      message: `${PROGRAM} is not on PATH`,
      hint: "install it with `pipx install ansible-core`",
    });
  const { stdout, stderr } = await exec(PROGRAM, ["--version"]);
  const minor = /\bcore 2\.(\d+)/.exec(stdout)?.[1];
  if (minor === undefined) throw new SpecwaveError({ message: `${PROGRAM} does not start`, notes: [stderr.trim()] });
  return Number(minor) < 19;
}

/** The folders where Ansible would look for filters. Ours go last, without those that the project defines itself. */
function filterFolders({ root, ansibleConfig }: ServiceCatalog, folder: string): string[] {
  const configured =
    ansibleConfig.get("defaults", "filter_plugins", "ANSIBLE_FILTER_PLUGINS") ??
    "~/.ansible/plugins/filter:/usr/share/ansible/plugins/filter";
  const folders = configured.split(delimiter).map((path) => (path.startsWith("~") ? path : resolve(root, path)));
  const sources = [...folders, join(root, "filter_plugins")]
    .filter((path) => existsSync(path))
    .flatMap((path) =>
      readdirSync(path)
        .filter((name) => name.endsWith(".py"))
        .map((name) => readFileSync(join(path, name), "utf8")),
    );
  const missing = Object.keys(FILTERS).filter(
    (name) => !sources.some((source) => new RegExp(`\\b${name}\\b`).test(source)),
  );
  writeAtomically(join(folder, "filter", "specwave.py"), filterPlugin(missing));
  return [...folders, join(folder, "filter")];
}

/** Each password reaches Ansible through the environment of a script, and so lies in no file. */
function passwords({ keyring }: ServiceCatalog, folder: string): Invocation["env"] {
  const known = keyring.identities.flatMap((identity) => {
    const password = keyring.passwordOf(identity);
    return Buffer.isBuffer(password) ? [{ label: identity.label, password: password.toString() }] : [];
  });
  const scripts = known.map((_, index) => join(folder, `password-${index}.sh`));
  for (const [index, script] of scripts.entries())
    writeFileSync(script, `#!/bin/sh\nprintf %s "$SPECWAVE_PASSWORD_${index}"\n`, { mode: 0o700 });
  const env = Object.fromEntries(known.map(({ password }, index) => [`SPECWAVE_PASSWORD_${index}`, password]));
  const identities = known.map(({ label }, index) => `${label}@${scripts[index]}`).join(",");
  const own =
    known.length > 0 ? { ANSIBLE_VAULT_PASSWORD_FILE: scripts[0], ANSIBLE_VAULT_IDENTITY_LIST: identities } : {};
  return { ...env, ...own, ANSIBLE_ASK_VAULT_PASS: "false" };
}

function invocation(catalog: ServiceCatalog, folder: string): Invocation {
  writeAtomically(join(folder, "action", "copy.py"), COPY_ACTION);
  writeAtomically(join(folder, "callback", "specwave.py"), FAILURE_CALLBACK);
  // Extra vars outrank the inventory, so nothing in it can make Ansible connect to a host.
  writeAtomically(
    join(folder, "extra.yml"),
    dumpData(new Map([...catalog.extraVars, ["ansible_connection", "local"], ["ansible_become", false]])),
    0o600,
  );
  const inline = tryInlineInventory(catalog.config);
  if (inline) writeAtomically(join(folder, "hosts.yml"), dumpData(inline), 0o600);
  return {
    args: [
      ...catalog.inventorySources.map((source) => `--inventory=${resolve(catalog.root, source)}`),
      ...(inline ? [`--inventory=${join(folder, "hosts.yml")}`] : []),
      `--extra-vars=@${join(folder, "extra.yml")}`,
    ],
    env: {
      ...passwords(catalog, folder),
      ANSIBLE_ACTION_PLUGINS: join(folder, "action"),
      ANSIBLE_CALLBACK_PLUGINS: join(folder, "callback"),
      ANSIBLE_FILTER_PLUGINS: filterFolders(catalog, folder).join(delimiter),
      ANSIBLE_STDOUT_CALLBACK: "specwave",
      ANSIBLE_CALLBACKS_ENABLED: "specwave",
      ANSIBLE_STRATEGY: "linear",
      ANSIBLE_LOG_PATH: devNull,
      ANSIBLE_LOCAL_TEMP: join(folder, "tmp"),
      ANSIBLE_REMOTE_TMP: join(folder, "tmp"),
      ANSIBLE_BECOME_ASK_PASS: "false",
      ANSIBLE_ASK_PASS: "false",
      ANSIBLE_NOCOLOR: "true",
      // Python would leave __pycache__ beside the project's plugins.
      PYTHONDONTWRITEBYTECODE: "1",
    },
  };
}

/** A playbook's folder decides where Ansible finds plugins, templates and group_vars, and the project's is not ours to write in. */
function mirrorProject(root: string, mirror: string): void {
  mkdirSync(mirror);
  for (const name of readdirSync(root)) symlinkSync(join(root, name), join(mirror, name));
}

function failuresIn(stdout: string): Map<string, string> {
  const failures: { task: string; host: string; message: string }[] = stdout
    .split("\n")
    .filter((line) => line.startsWith('{"task"'))
    .map((line) => JSON.parse(line));
  return new Map(failures.map(({ task, host, message }) => [`${task} ${host}`, message]));
}

/** Runs jobs through the `ansible-playbook` on PATH. */
export type Ansible = (jobs: readonly Job[]) => Promise<(job: Job, host: string) => Answer>;

export async function startAnsible(catalog: ServiceCatalog, scratch: Scratch): Promise<Ansible> {
  const { folder, signal } = scratch;
  const workshop: Workshop = { catalog, folder, isEager: await isEagerRelease() };
  const mirror = join(folder, "project");
  mirrorProject(catalog.root, mirror);
  const { args, env } = invocation(catalog, folder);
  const playbook = join(mirror, `.specwave-${process.pid}.yml`);
  const unmirrored = (text: string): string => text.replaceAll(mirror, () => catalog.root);
  return async (jobs) => {
    writeFileSync(playbook, playbookOf(workshop, jobs));
    const { code, stdout, stderr } = await scratch.waitFor(
      exec(PROGRAM, [...args, playbook], { cwd: catalog.root, env, signal }),
    );
    const failures = failuresIn(stdout);
    if ([...failures.values(), code === 0 ? "" : stderr].some((message) => NO_PASSWORD.test(message))) {
      throw new VaultPasswordError({ message: "Ansible cannot decrypt a vault", hint: "check the vault password" });
    }
    if (code !== 0) throw new SpecwaveError({ message: `${PROGRAM} failed`, notes: [unmirrored(stderr.trim())] });
    return (job, host) => {
      const output = outputOf(folder, job, host);
      if (existsSync(output)) return { text: unmirrored(readFileSync(output, "utf8")) };
      return { failure: unmirrored(failures.get(`${job.id} ${host}`) ?? "it did not render this host") };
    };
  };
}

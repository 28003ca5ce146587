import * as z from "zod/mini";
import { described, nullish, optional } from "../../core/described.ts";
import { needsSchema } from "../../graph/schema.ts";
import {
  commandLine,
  flag,
  jinja,
  limit,
  names,
  OWN_KEYS,
  scalar,
  seconds,
  share,
  text,
  textOrNumber,
  whole,
} from "./fields.ts";

const probe = z.strictObject({
  type: optional(
    z.union([z.enum(["http", "https", "tcp", "command"]), jinja]),
    "What to try. Default: command when one is given, else http.",
  ),
  host: optional(z.string(), "The address to connect to, from the host itself. Default: 127.0.0.1."),
  port: optional(whole, "The port to connect to."),
  path: optional(text, "The path that http and https ask for. Default: /."),
  command: optional(text, "A shell command that exits 0 when the service is healthy."),
  tries: optional(whole, "How many times to try. Default: 12."),
  interval: optional(seconds, "Seconds between tries. Default: 5."),
  timeout: optional(seconds, "Seconds that one try may take. Default: 5."),
  stable: optional(
    seconds,
    "Seconds that each batch must stay healthy after its restart. Default: 5 for the first batch of several.",
  ),
});

const hostCommand = z.union([
  text,
  z.strictObject({
    run: described(text, "A shell command."),
    host: optional(
      z.string(),
      "A host pattern, or local for the machine that runs specwave. Default: the host itself.",
    ),
  }),
]);

const deploy = z.strictObject({
  serial: optional(
    z.union([whole, share]),
    'Hosts updated at once: a count, or a share of the group such as "25%". Default: 1.',
  ),
  probe: nullish(probe, "A health check that runs on each host after its restart."),
  check: nullish(
    text,
    "A shell command that tests the new files. If it fails, the old ones come back and nothing restarts.",
  ),
  drain: nullish(
    hostCommand,
    "Takes a host out of service before its restart or removal: a shell command, or run and host.",
  ),
  undrain: nullish(hostCommand, "Puts a host back in service once its probe has passed, in the same forms as drain."),
  pause: nullish(seconds, "Seconds to wait between batches. Default: 0."),
  before_restart: nullish(text, "A shell command that runs on each changed host before its restart."),
  roles: nullish(names, "Ansible roles that run on each batch before its restart."),
  auto_rollback: optional(flag, "Whether a failed batch gets its last good files and version back. Default: true."),
});

const limits = z.strictObject({
  mem: optional(textOrNumber, "MemoryMax: bytes, a size such as 500M, a share such as 50%, or unlimited."),
  no_file: optional(limit, "LimitNOFILE: open files, or unlimited."),
  nproc: optional(limit, "LimitNPROC: processes, or unlimited."),
  nice: optional(whole, "Nice: from -20 to 19."),
  allowed_cpus: optional(textOrNumber, "AllowedCPUs, such as 0-3, or unlimited."),
});

const exec = z.strictObject({
  start: optional(
    commandLine,
    "ExecStart: a systemd command line, or a list of exact arguments. Default: /usr/bin/<name>, or with an artifact /opt/<name>/current/<name>.",
  ),
  stop: nullish(commandLine, "ExecStop, in the same forms as start."),
  reload: nullish(commandLine, "ExecReload, in the same forms as start."),
});

const security = z.strictObject({
  owner: optional(z.string(), "The system user that runs the service. Default: the service's name."),
  group: optional(z.string(), "That user's group. Default: the owner's name."),
});

const file = z.strictObject({
  src: optional(z.string(), "A template, relative to the project root."),
  content: optional(text, "The template's text, instead of src."),
  template: optional(flag, "False copies src as it is, whatever bytes it holds. Default: true."),
  on_change: optional(
    z.union([z.enum(["restart", "reload", "none"]), jinja]),
    "What a change to the file calls for. Default: restart.",
  ),
  mode: optional(textOrNumber, 'Octal permissions. Default: "0644", or "0640" when the file holds a secret.'),
  owner: optional(z.string(), "The file's owner. Default: root."),
  group: optional(z.string(), "The file's group. Default: root, or the service's when others cannot read the file."),
  hosts: optional(z.string(), "A host pattern. The file goes to those hosts instead of the service's own."),
});

const artifact = z.strictObject({
  src: nullish(z.string(), "A tar or zip archive, a .deb, an .rpm or a program, relative to the project root."),
  url: nullish(text, "An address that each host fetches, instead of src. It needs sha256."),
  sha256: nullish(z.string(), "The SHA-256 that the file must have."),
  version: nullish(textOrNumber, "What status and history call it."),
  strip: nullish(whole, "How many leading folders to take off each path in an archive. Default: 0."),
  keep: nullish(whole, "How many versions stay on each host for a rollback, the current one included. Default: 3."),
});

const directory = z.strictObject({
  mode: optional(textOrNumber, 'Octal permissions. Default: "0750".'),
  owner: optional(z.string(), "The directory's owner. Default: the service's user."),
  group: optional(z.string(), "The directory's group. Default: the service's group."),
});

const section = z.record(z.string(), z.nullable(z.union([scalar, z.readonly(z.array(scalar))])));

const directives = z.strictObject({
  Unit: nullish(section, "Directives of the unit's [Unit] section."),
  Service: nullish(section, "Directives of its [Service] section."),
  Install: nullish(section, "Directives of its [Install] section."),
  Timer: nullish(section, "With schedule, directives of the timer's [Timer] section."),
});

const schedule = z.strictObject({
  calendar: optional(z.string(), "OnCalendar: when the job runs, such as *-*-* 03:00."),
  jitter: nullish(textOrNumber, "RandomizedDelaySec: the longest random delay, such as 10m."),
  timeout: nullish(textOrNumber, "How long a run may take, such as 1h. By default there is no limit."),
  catch_up: optional(flag, "Persistent: makes up for a run that was missed while the host was off. Default: false."),
});

const templates = z.strictObject({
  environment: nullish(z.string(), "For /etc/<service>/environment."),
  secrets: nullish(z.string(), "For /etc/<service>/secrets."),
  unit: nullish(z.string(), "For the unit."),
});

const variables = z.nullable(z.union([text, z.record(z.string(), z.unknown())]));

/** One spec. Any field may come from a fragment or from the stack's `defaults` instead. */
export const serviceSchema = z
  .strictObject({
    name: optional(z.string(), "The name of the unit, the package and the folder in /etc. Default: the file's stem."),
    group: optional(
      z.union([z.string(), z.readonly(z.array(z.string()))]),
      "An Ansible host pattern, or a list of them. Where it matches no host, the service is not in the stack.",
    ),
    description: nullish(text, "The unit's description."),
    version: nullish(
      textOrNumber,
      "Installs the package of the service's name and holds it at this version; or latest.",
    ),
    package: nullish(
      z.string(),
      "The package that version pins. It is installed even without one. Default: the service's name.",
    ),
    artifact: nullish(artifact, "A program to ship: an archive, a package file or one executable."),
    required_packages: nullish(names, "Other packages to install, each as name or name=version."),
    spec_import: optional(
      z.readonly(z.array(z.string())),
      "Files that this spec starts from, in order. Paths are from its folder.",
    ),
    labels: optional(z.record(z.string(), scalar), "Labels for -l and for other units' needs."),
    needs: optional(needsSchema, "The units to deploy first."),
    ports: nullish(
      z.record(z.string(), whole),
      "The ports that it listens on. Every spec reads them as ports.<service>.<port>.",
    ),
    resources: nullish(names, "Each adds the lines in the variable service_resources[name] to the environment."),
    deploy: optional(deploy, "How a change is rolled out."),
    limits: nullish(
      z.union([limits, z.literal("unlimited")]),
      "Resource limits, or unlimited to lift them all. None is set by default.",
    ),
    exec: optional(exec, "The unit's commands."),
    security: optional(security, "Whom it runs as."),
    capabilities: nullish(names, "Linux capabilities to grant, such as CAP_NET_BIND_SERVICE."),
    cli: optional(flag, "True installs the files and packages only, with no unit. Default: false."),
    environments: optional(variables, "The environment: text kept byte for byte, or a map that is quoted for systemd."),
    secrets: optional(variables, "As environments, in a file of its own whose values are never shown."),
    files: nullish(z.record(z.string(), z.nullable(file)), "More files, by their absolute path on the host."),
    directories: nullish(
      z.record(z.string(), z.nullable(directory)),
      "Directories to create, by their absolute path on the host. They are never deleted.",
    ),
    unit: nullish(
      z.union([directives, z.literal("packaged"), jinja]),
      "systemd directives by section, or packaged to keep the package's unit. A list repeats a key, and null drops it.",
    ),
    templates: nullish(templates, "This service's own templates. They outrank the stack's."),
    state: nullish(
      z.union([z.enum(["running", "stopped"]), jinja]),
      "A stopped host gets the files and packages, and is drained, stopped and disabled. Default: running.",
    ),
    schedule: nullish(
      z.union([z.string(), schedule]),
      "Makes it a job that a timer starts: a calendar such as daily, or a map.",
    ),
    instances: nullish(
      z.union([z.record(z.string(), z.nullable(z.record(z.string(), z.unknown()))), jinja]),
      "Several processes on each host, by name. Each reads its own values as instance.",
    ),
    renamed_from: nullish(
      z.string(),
      "The name that it was deployed under. Each host is handed over, with its history.",
    ),
    protect: optional(flag, "Refuses to remove the service. Default: false."),
    adopt: optional(flag, "Takes over a deployment that specwave did not make, even when it differs. Default: false."),
  })
  .register(z.globalRegistry, OWN_KEYS);

/** A spec file or a fragment. */
export const specFileSchema = z
  .strictObject({ service: described(serviceSchema, "The spec.") })
  .register(z.globalRegistry, OWN_KEYS);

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
  /** What to try. */
  type: optional(
    z.union([z.enum(["http", "https", "tcp", "command"]), jinja]),
    "What to try. Default: command when one is given, else http.",
  ),
  /** The address to connect to, from the host itself. @default "127.0.0.1" */
  host: optional(z.string(), "The address to connect to, from the host itself. Default: 127.0.0.1."),
  /** The port to connect to. */
  port: optional(whole, "The port to connect to."),
  /** The path that `http` and `https` ask for. @default "/" */
  path: optional(text, "The path that http and https ask for. Default: /."),
  /** A shell command that exits 0 when the service is healthy. */
  command: optional(text, "A shell command that exits 0 when the service is healthy."),
  /** How many times to try. @default 12 */
  tries: optional(whole, "How many times to try. Default: 12."),
  /** Seconds between tries. @default 5 */
  interval: optional(seconds, "Seconds between tries. Default: 5."),
  /** Seconds that one try may take. @default 5 */
  timeout: optional(seconds, "Seconds that one try may take. Default: 5."),
  /** Seconds that each batch must stay healthy after its restart. By default, 5 for the first batch of several. */
  stable: optional(
    seconds,
    "Seconds that each batch must stay healthy after its restart. Default: 5 for the first batch of several.",
  ),
});

const hostCommand = z.union([
  text,
  z.strictObject({
    /** A shell command. */
    run: described(text, "A shell command."),
    /** A host pattern, or `local` for the machine that runs specwave. @default the host itself */
    host: optional(
      z.string(),
      "A host pattern, or local for the machine that runs specwave. Default: the host itself.",
    ),
  }),
]);

const deploy = z.strictObject({
  /**
   * Hosts updated at once: a count, or a share of the group.
   * @default 1
   * @example "25%"
   */
  serial: optional(
    z.union([whole, share]),
    'Hosts updated at once: a count, or a share of the group such as "25%". Default: 1.',
  ),
  /** A health check that runs on each host after its restart. */
  probe: nullish(probe, "A health check that runs on each host after its restart."),
  /** A shell command that tests the new files. If it fails, the old ones come back and nothing restarts. */
  check: nullish(
    text,
    "A shell command that tests the new files. If it fails, the old ones come back and nothing restarts.",
  ),
  /** Takes a host out of service before its restart or removal: a shell command, or `{ run, host }`. */
  drain: nullish(
    hostCommand,
    "Takes a host out of service before its restart or removal: a shell command, or run and host.",
  ),
  /** Puts a host back in service once its probe has passed, in the same forms as `drain`. */
  undrain: nullish(hostCommand, "Puts a host back in service once its probe has passed, in the same forms as drain."),
  /** Seconds to wait between batches. @default 0 */
  pause: nullish(seconds, "Seconds to wait between batches. Default: 0."),
  /** A shell command that runs on each changed host before its restart. */
  before_restart: nullish(text, "A shell command that runs on each changed host before its restart."),
  /** Ansible roles that run on each batch before its restart. */
  roles: nullish(names, "Ansible roles that run on each batch before its restart."),
  /** Whether a failed batch gets its last good files and version back. @default true */
  auto_rollback: optional(flag, "Whether a failed batch gets its last good files and version back. Default: true."),
});

const limits = z.strictObject({
  /** `MemoryMax`: bytes, a size, a share or `unlimited`. @example "500M" */
  mem: optional(textOrNumber, "MemoryMax: bytes, a size such as 500M, a share such as 50%, or unlimited."),
  /** `LimitNOFILE`: open files. */
  no_file: optional(limit, "LimitNOFILE: open files, or unlimited."),
  /** `LimitNPROC`: processes. */
  nproc: optional(limit, "LimitNPROC: processes, or unlimited."),
  /** `Nice`: from -20 to 19. */
  nice: optional(whole, "Nice: from -20 to 19."),
  /** `AllowedCPUs`, or `unlimited`. @example "0-3" */
  allowed_cpus: optional(textOrNumber, "AllowedCPUs, such as 0-3, or unlimited."),
});

const exec = z.strictObject({
  /** `ExecStart`: a systemd command line, or a list of exact arguments. @default "/usr/bin/<name>", or with an artifact "/opt/<name>/current/<name>" */
  start: optional(
    commandLine,
    "ExecStart: a systemd command line, or a list of exact arguments. Default: /usr/bin/<name>, or with an artifact /opt/<name>/current/<name>.",
  ),
  /** `ExecStop`. @example "/bin/kill -s SIGINT $MAINPID" */
  stop: nullish(commandLine, "ExecStop, in the same forms as start."),
  /** `ExecReload`. */
  reload: nullish(commandLine, "ExecReload, in the same forms as start."),
});

const security = z.strictObject({
  /** The system user that runs the service. It is created when missing. @default the service's name */
  owner: optional(z.string(), "The system user that runs the service. Default: the service's name."),
  /** That user's group. @default the owner's name */
  group: optional(z.string(), "That user's group. Default: the owner's name."),
});

const file = z.strictObject({
  /** A template, relative to the project root. */
  src: optional(z.string(), "A template, relative to the project root."),
  /** The template's text, instead of `src`. */
  content: optional(text, "The template's text, instead of src."),
  /** False copies `src` as it is, whatever bytes it holds. @default true */
  template: optional(flag, "False copies src as it is, whatever bytes it holds. Default: true."),
  /** What a change to the file calls for. @default "restart" */
  on_change: optional(
    z.union([z.enum(["restart", "reload", "none"]), jinja]),
    "What a change to the file calls for. Default: restart.",
  ),
  /** Octal permissions. @default "0644", or "0640" when the file holds a secret */
  mode: optional(textOrNumber, 'Octal permissions. Default: "0644", or "0640" when the file holds a secret.'),
  /** The file's owner. @default "root" */
  owner: optional(z.string(), "The file's owner. Default: root."),
  /** The file's group. @default "root", or the service's group when others cannot read the file */
  group: optional(z.string(), "The file's group. Default: root, or the service's when others cannot read the file."),
  /** A host pattern. The file goes to those hosts instead of the service's own. */
  hosts: optional(z.string(), "A host pattern. The file goes to those hosts instead of the service's own."),
});

const artifact = z.strictObject({
  /** A tar or zip archive, a `.deb`, an `.rpm` or a program, relative to the project root. */
  src: nullish(z.string(), "A tar or zip archive, a .deb, an .rpm or a program, relative to the project root."),
  /** An address that each host fetches, instead of `src`. It needs `sha256`. */
  url: nullish(text, "An address that each host fetches, instead of src. It needs sha256."),
  /** The SHA-256 that the file must have. */
  sha256: nullish(z.string(), "The SHA-256 that the file must have."),
  /** What `status` and `history` call it. */
  version: nullish(textOrNumber, "What status and history call it."),
  /** How many leading folders to take off each path in an archive. @default 0 */
  strip: nullish(whole, "How many leading folders to take off each path in an archive. Default: 0."),
  /** How many versions stay on each host for a rollback, the current one included. @default 3 */
  keep: nullish(whole, "How many versions stay on each host for a rollback, the current one included. Default: 3."),
});

const directory = z.strictObject({
  /** Octal permissions. @default "0750" */
  mode: optional(textOrNumber, 'Octal permissions. Default: "0750".'),
  /** The directory's owner. @default the service's user */
  owner: optional(z.string(), "The directory's owner. Default: the service's user."),
  /** The directory's group. @default the service's group */
  group: optional(z.string(), "The directory's group. Default: the service's group."),
});

const section = z.record(z.string(), z.nullable(z.union([scalar, z.readonly(z.array(scalar))])));

const directives = z.strictObject({
  /** Directives of the unit's `[Unit]` section. */
  Unit: nullish(section, "Directives of the unit's [Unit] section."),
  /** Directives of its `[Service]` section. */
  Service: nullish(section, "Directives of its [Service] section."),
  /** Directives of its `[Install]` section. */
  Install: nullish(section, "Directives of its [Install] section."),
  /** With `schedule`, directives of the timer's `[Timer]` section. */
  Timer: nullish(section, "With schedule, directives of the timer's [Timer] section."),
});

const schedule = z.strictObject({
  /** `OnCalendar`: when the job runs. @example "*-*-* 03:00" */
  calendar: optional(z.string(), "OnCalendar: when the job runs, such as *-*-* 03:00."),
  /** `RandomizedDelaySec`: the longest random delay. @example "10m" */
  jitter: nullish(textOrNumber, "RandomizedDelaySec: the longest random delay, such as 10m."),
  /** How long a run may take. By default there is no limit. @example "1h" */
  timeout: nullish(textOrNumber, "How long a run may take, such as 1h. By default there is no limit."),
  /** `Persistent`: makes up for a run that was missed while the host was off. @default false */
  catch_up: optional(flag, "Persistent: makes up for a run that was missed while the host was off. Default: false."),
});

const templates = z.strictObject({
  /** For `/etc/<service>/environment`. */
  environment: nullish(z.string(), "For /etc/<service>/environment."),
  /** For `/etc/<service>/secrets`. */
  secrets: nullish(z.string(), "For /etc/<service>/secrets."),
  /** For the unit. */
  unit: nullish(z.string(), "For the unit."),
});

const variables = z.nullable(z.union([text, z.record(z.string(), z.unknown())]));

/** One spec. Any field may come from a fragment or from the stack's `defaults` instead. */
export const serviceSchema = z
  .strictObject({
    /** The name of the unit, of the package and of the folder in /etc. @default the file's stem */
    name: optional(z.string(), "The name of the unit, the package and the folder in /etc. Default: the file's stem."),
    /** An Ansible host pattern, or a list of them. Where it matches no host, the service is not in the stack. @example "web:!drained" */
    group: optional(
      z.union([z.string(), z.readonly(z.array(z.string()))]),
      "An Ansible host pattern, or a list of them. Where it matches no host, the service is not in the stack.",
    ),
    /** The unit's description. */
    description: nullish(text, "The unit's description."),
    /** Installs the package of the service's name and holds it at this version; or `latest`. */
    version: nullish(
      textOrNumber,
      "Installs the package of the service's name and holds it at this version; or latest.",
    ),
    /** The package that `version` pins. It is installed even without one. @default the service's name */
    package: nullish(
      z.string(),
      "The package that version pins. It is installed even without one. Default: the service's name.",
    ),
    /** A program to ship: an archive, a package file or one executable. */
    artifact: nullish(artifact, "A program to ship: an archive, a package file or one executable."),
    /** Other packages to install, each as `name` or `name=version`. */
    required_packages: nullish(names, "Other packages to install, each as name or name=version."),
    /** Files that this spec starts from, in order. Paths are from its folder. */
    spec_import: optional(
      z.readonly(z.array(z.string())),
      "Files that this spec starts from, in order. Paths are from its folder.",
    ),
    /** Labels for `-l` and for other units' `needs`. */
    labels: optional(z.record(z.string(), scalar), "Labels for -l and for other units' needs."),
    /** The units to deploy first. */
    needs: optional(needsSchema, "The units to deploy first."),
    /** The ports that it listens on. Every spec reads them as `ports.<service>.<port>`. */
    ports: nullish(
      z.record(z.string(), whole),
      "The ports that it listens on. Every spec reads them as ports.<service>.<port>.",
    ),
    /** Each adds the lines in the variable `service_resources[name]` to the environment. */
    resources: nullish(names, "Each adds the lines in the variable service_resources[name] to the environment."),
    /** How a change is rolled out. */
    deploy: optional(deploy, "How a change is rolled out."),
    /** Resource limits. None is set by default. */
    limits: nullish(
      z.union([limits, z.literal("unlimited")]),
      "Resource limits, or unlimited to lift them all. None is set by default.",
    ),
    /** The unit's commands. */
    exec: optional(exec, "The unit's commands."),
    /** Whom it runs as. */
    security: optional(security, "Whom it runs as."),
    /** Linux capabilities to grant. @example ["CAP_NET_BIND_SERVICE"] */
    capabilities: nullish(names, "Linux capabilities to grant, such as CAP_NET_BIND_SERVICE."),
    /** True installs the files and packages only, with no unit. @default false */
    cli: optional(flag, "True installs the files and packages only, with no unit. Default: false."),
    /** The environment: text kept byte for byte, or a map that is quoted for systemd. */
    environments: optional(variables, "The environment: text kept byte for byte, or a map that is quoted for systemd."),
    /** As `environments`, in a file of its own whose values are never shown. */
    secrets: optional(variables, "As environments, in a file of its own whose values are never shown."),
    /** More files, by their absolute path on the host. */
    files: nullish(z.record(z.string(), z.nullable(file)), "More files, by their absolute path on the host."),
    /** Directories to create, by their absolute path on the host. They are never deleted. */
    directories: nullish(
      z.record(z.string(), z.nullable(directory)),
      "Directories to create, by their absolute path on the host. They are never deleted.",
    ),
    /** systemd directives by section, or `packaged` to keep the package's unit. A list repeats a key, and `null` drops it. */
    unit: nullish(
      z.union([directives, z.literal("packaged"), jinja]),
      "systemd directives by section, or packaged to keep the package's unit. A list repeats a key, and null drops it.",
    ),
    /** This service's own templates. They outrank the stack's. */
    templates: nullish(templates, "This service's own templates. They outrank the stack's."),
    /** A stopped host gets the files and packages, and is drained, stopped and disabled. @default "running" */
    state: nullish(
      z.union([z.enum(["running", "stopped"]), jinja]),
      "A stopped host gets the files and packages, and is drained, stopped and disabled. Default: running.",
    ),
    /** Makes it a job that a timer starts: a calendar such as `daily`, or a map. */
    schedule: nullish(
      z.union([z.string(), schedule]),
      "Makes it a job that a timer starts: a calendar such as daily, or a map.",
    ),
    /** Several processes on each host, by name. Each reads its own values as `instance`. */
    instances: nullish(
      z.union([z.record(z.string(), z.nullable(z.record(z.string(), z.unknown()))), jinja]),
      "Several processes on each host, by name. Each reads its own values as instance.",
    ),
    /** The name that it was deployed under. Each host is handed over, with its history. */
    renamed_from: nullish(
      z.string(),
      "The name that it was deployed under. Each host is handed over, with its history.",
    ),
    /** Refuses to remove the service. @default false */
    protect: optional(flag, "Refuses to remove the service. Default: false."),
    /** Takes over a deployment that specwave did not make, even when it differs. @default false */
    adopt: optional(flag, "Takes over a deployment that specwave did not make, even when it differs. Default: false."),
  })
  .register(z.globalRegistry, OWN_KEYS);

/** A spec file or a fragment. */
export const specFileSchema = z
  .strictObject({ service: described(serviceSchema, "The spec.") })
  .register(z.globalRegistry, OWN_KEYS);

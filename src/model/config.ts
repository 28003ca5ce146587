// Generated from the schemas by `npm run generate`. Do not edit.
import type { Secret } from "../core/secret.ts";
import type { Duration, Jinja, OwnKeys, Plugin, SetValue } from "./fields.ts";

/** A chart repository or OCI registry: its URL, or its settings. */
export type RepositoryConfig = string | RepositorySettings;

/** One binary under systemd on a group of hosts. Any string may hold Jinja. */
export interface ServiceSpec extends ServiceDefaults {
  /** The name of the unit, of the package and of the folder in /etc. */
  name: string;
}

/** Everything that one environment runs. */
export interface StackConfig extends OwnKeys {
  /** Without a Pulumi.yaml, the Pulumi project that the state is kept under. */
  project?: string | undefined;
  /** Chart repositories and registries, by alias. */
  repositories?: Record<string, string | RepositorySettings> | undefined;
  /** Helm releases, by `name[@namespace[@context]]`. */
  releases?: Record<string, ReleaseConfig> | undefined;
  /** A nelmwave manifest in the project root, whose releases join this stack as they are. */
  manifest?: string | undefined;
  /** A helmfile project, whose releases join this stack as they are. */
  helmfile?: StackHelmfile | undefined;
  /** Every release starts from these fields, and its own override them. */
  defaults?: ReleaseConfig | undefined;
  /** systemd services on the hosts of an Ansible inventory. */
  services?: ServicesConfig | undefined;
  /** Commands and playbooks that take part in the graph, by name. */
  tasks?: Record<string, TaskConfig> | undefined;
}

/** A chart repository or OCI registry. */
export interface RepositorySettings {
  /** `https://` or `http://` for a classic repository; `oci://` or `oci+http://`. */
  url?: string | undefined;
  /** For basic authentication. */
  username?: string | number | boolean | undefined;
  /** Always treated as a secret. */
  password?: string | number | boolean | Secret<string | number | boolean> | undefined;
  /** Do not check the server's certificate. */
  insecureSkipTLSVerify?: boolean | undefined;
  /** Also send the credentials to other hosts that the index names. */
  passCredentials?: boolean | undefined;
  /** The certificates to trust. */
  caFile?: string | undefined;
  /** A client certificate. */
  certFile?: string | undefined;
  /** The client certificate's key. */
  keyFile?: string | undefined;
  /** Do not refresh a chart's dependencies before pulling them. */
  skipUpdate?: boolean | undefined;
  /** The limit for one request, such as `30s`. */
  requestTimeout?: Duration | undefined;
  /** When to check a chart's signature. Default: `never`. */
  provenanceStrategy?: "never" | "if-possible" | "always" | "later" | undefined;
  /** The public keys to check it with. */
  provenanceKeyring?: string | undefined;
}

/** A Helm release, as a stack writes it. */
export interface ReleaseConfig {
  /** With `false` it is not in the stack, so a deployed one is a removal. @default true */
  enabled?: boolean | undefined;
  /** The chart to install. */
  chart?: ChartConfig | undefined;
  /** For `-l` and `needs`; also put on Helm's record of the release. */
  labels?: Record<string, string | number | boolean> | undefined;
  /** Free text, kept with each revision. */
  annotations?: Record<string, string | number | boolean> | undefined;
  /** What must be deployed first. */
  needs?: NeedsConfig | undefined;
  /** Files that later sources can read with `ds` and `include`. */
  stores?: (string | ReleaseStores)[] | undefined;
  /** Values files and `{ values: … }`, merged in order. `.tpl` is rendered, `.sops` decrypted. */
  values?: (string | ReleaseStores | ReleaseValues)[] | undefined;
  /** Dotted paths as in `helm --set`, over the values. Types are kept. */
  sets?: Record<string, SetValue> | undefined;
  /** The namespace's settings. Its name is in the release's key. */
  namespace?: ReleaseNamespace | undefined;
  /** Changes to what the chart renders, in order. */
  patches?: ReleasePatches[] | undefined;
  /** A program, or a list with its arguments, that reads the rendered objects and prints those to deploy. */
  postRenderer?: string | (string | number | boolean)[] | undefined;
  /** Wait until the objects are ready. Hooks are always waited for. @default true */
  wait?: boolean | undefined;
  /** Wait also until the Jobs are complete. @default true */
  waitForJobs?: boolean | undefined;
  /** End the wait when pods keep crashing or cannot get their image. @default true */
  failFast?: boolean | undefined;
  /** How long to wait, such as `5m`. Default: until 10 minutes pass without progress. */
  timeout?: Duration | undefined;
  /** Honour nelm's `werf.io/*` annotations. @default true */
  werfAnnotations?: boolean | undefined;
  /** Go back to the last good revision on failure. @default false */
  autoRollback?: boolean | undefined;
  /** Take over objects that another release owns. @default false */
  forceAdoption?: boolean | undefined;
  /** Drop fields that were added by hand. @default true */
  removeManualChanges?: boolean | undefined;
  /** Fields that others may change: neither shown nor put back. */
  ignoreDrift?: ReleaseIgnoreDrift[] | undefined;
  /** Delete and make again an object whose immutable fields change. @default false */
  recreate?: boolean | undefined;
  /** Install the chart's `crds/`. @default true */
  installCRDs?: boolean | undefined;
  /** What happens to the dependents of a deleted object. @default "Foreground" */
  deletePropagation?: "Foreground" | "Background" | "Orphan" | undefined;
  /** How many revisions to keep. @default 10 */
  historyLimit?: number | undefined;
  /** Where Helm keeps revisions: `kubernetes://secrets`, `kubernetes://configmaps` or `postgres://…`. @default "kubernetes://secrets" */
  driverURL?: string | number | boolean | Secret<string | number | boolean> | undefined;
  /** Refuse to remove the release, even for bare `pulumi up`. @default false */
  protect?: boolean | undefined;
  /** Allow changing a release that something else deployed. @default false */
  adopt?: boolean | undefined;
  /** `kubernetes` makes each object a Pulumi resource, and keeps no Helm history. @default "helm" */
  engine?: "helm" | "kubernetes" | undefined;
}

/** Where a chart is found. */
export interface ChartConfig {
  /** `alias/chart`, `oci://…`, `oci+http://…`, `git+https://…//path#ref`, or a path from the project root. */
  name?: string | undefined;
  /** A version or a range. Default: the newest. */
  version?: string | number | boolean | undefined;
}

/** What must be deployed first. */
export interface NeedsConfig {
  /** Releases, by identity. */
  releases?: Record<string, NeedsReleases | null> | undefined;
  /** Services, by name. */
  services?: Record<string, NeedsReleases | null> | undefined;
  /** Tasks, by name. */
  tasks?: Record<string, NeedsReleases | null> | undefined;
  /** Every unit with these labels. A run may leave them out. */
  matchLabels?: Record<string, string | number | boolean> | undefined;
  /** Narrows `matchLabels`, or stands alone. */
  matchLabelsExpressions?: NeedsMatchLabelsExpressions[] | undefined;
}

export interface NeedsReleases {
  /** A run that leaves this need out goes on, with a warning. */
  optional?: boolean | undefined;
}

export interface NeedsMatchLabelsExpressions {
  /** The label to look at. */
  key: string;
  /** How to compare it. */
  operator: "In" | "NotIn" | "Exists" | "DoesNotExist";
  /** For `In` and `NotIn`. */
  values?: (string | number | boolean)[] | undefined;
}

export interface ReleaseStores {
  /** A path, or a `file`, `env`, `http(s)`, `s3`, `git` or `vault` URL. */
  src: string;
  /** Its name in the plan and for `ds`. Default: `NN-<basename>`. */
  name?: string | undefined;
  /** Skip it when it does not exist. */
  optional?: boolean | undefined;
}

export interface ReleaseValues {
  /** Values written in place, merged as a file's are. */
  values: Record<string, SetValue>;
}

export interface ReleaseNamespace {
  /** Create the namespace when it is missing. @default true */
  create?: boolean | undefined;
  /** Remove the namespace, and all in it, after `down`. @default false */
  delete?: boolean | undefined;
  /** Merged into the namespace's labels before the release is applied. */
  labels?: Record<string, string | number | boolean> | undefined;
  /** Merged into its annotations. */
  annotations?: Record<string, string | number | boolean> | undefined;
}

export interface ReleasePatches {
  /** The objects to change. Default: the `kind` and `metadata.name` in the patch. */
  target?: ReleasePatchesTarget | undefined;
  /** A map is a strategic merge patch, and a list a JSON patch. */
  patch: Record<string, SetValue> | (Record<string, SetValue>)[];
  /** It need not match any object. */
  optional?: boolean | undefined;
}

export interface ReleasePatchesTarget {
  /** The kind, or a regular expression for it. */
  kind?: string | undefined;
  /** The name, or a regular expression for it. */
  name?: string | undefined;
  /** The namespace, or a regular expression for it. */
  namespace?: string | undefined;
  /** The API group, or a regular expression for it. */
  group?: string | undefined;
  /** The API version, or a regular expression for it. */
  version?: string | undefined;
}

export interface ReleaseIgnoreDrift {
  /** The object's kind, such as `Deployment`. */
  kind: string;
  /** The object's name. Default: every object of that kind in the release. */
  name?: string | undefined;
  /** The field, as `spec.replicas`, `webhooks[*].clientConfig` or `/spec/replicas`. */
  path: string;
}

export interface StackHelmfile {
  /** A state file or a folder of them. Default: where helmfile looks. */
  file?: string | undefined;
  /** The environment, as for `helmfile -e`. @default "default" */
  environment?: string | number | boolean | undefined;
  /** Values over the environment's. */
  stateValues?: Record<string, SetValue> | undefined;
  /** Files of such values, as for `--state-values-file`. */
  stateValuesFiles?: string[] | undefined;
  /** End a release's wait when pods keep crashing or cannot get their image. @default true */
  failFast?: boolean | undefined;
}

/** A stack's services. Paths are relative to the project root. */
export interface ServicesConfig extends OwnKeys {
  /** An inventory file, a folder or a list of them, as ansible -i takes. Default: that of ansible.cfg. */
  inventory?: string | readonly string[] | undefined;
  /** Hosts by name, instead of an inventory or beside one. `group` defaults to them all. */
  hosts?: Record<string, ServicesHosts> | undefined;
  /** Globs of spec files, and specs written in place. */
  specs?: string | readonly (string | ServiceSpec)[] | undefined;
  /** Variable files and `{ values: … }`, deep-merged in order. They outrank the inventory's variables. */
  vars?: readonly (string | ServicesVars | ServicesVars2)[] | string | undefined;
  /** Every spec starts from these fields. Its fragments and its own override them. */
  defaults?: Omit<ServiceDefaults, "name"> | undefined;
  /** Your own templates, in place of the built-in ones. */
  templates?: ServicesTemplates | undefined;
  /** The ansible-core release whose behaviour to reproduce. Default: "2.20". */
  ansible?: "2.16" | "2.20" | undefined;
  /** How to reach the hosts whose inventory variables do not say. */
  ssh?: ServicesSsh | undefined;
  /** Your own Jinja filters: functions by name, or the path of a module that exports them. */
  filters?: string | Record<string, Plugin> | undefined;
  /** Your own Jinja tests, in the same forms as filters. */
  tests?: string | Record<string, Plugin> | undefined;
  /** Your own lookups, in the same forms as filters. */
  lookups?: string | Record<string, Plugin> | undefined;
  /** Lookups that run a command or write a file. They are refused unless listed. */
  allow_lookups?: readonly ("pipe" | "lines" | "password")[] | undefined;
}

export interface ServicesHosts {
  /** Its DNS name or IP address. Default: the host's name. */
  address?: string | undefined;
  /** The port of its sshd. Default: that of ssh's config, else 22. */
  port?: number | `${number}` | Jinja | undefined;
  /** The user to log in as. */
  user?: string | undefined;
  /** The content of the key to log in with, with no passphrase. It is always a secret. */
  privateKey?: string | Secret | undefined;
  /** Its public key, as `ssh-ed25519 AAAA…`. Default: the one in known_hosts. */
  hostKey?: string | undefined;
  /** Whether to become root through sudo. */
  become?: boolean | undefined;
  /** The password for sudo. It is always a secret. */
  becomePassword?: string | Secret | undefined;
  /** The groups that it is in, besides `all`. */
  groups?: readonly string[] | undefined;
  /** Its variables, as in host_vars. */
  vars?: Record<string, unknown> | undefined;
}

export interface ServicesVars {
  /** The file, relative to the project root. */
  src: string;
  /** Renders the file's whole text before parsing it. Default: false. */
  template?: boolean | undefined;
  /** Under template, an expression that reads a variable matching one of these globs is left as written. */
  keep_raw?: readonly string[] | undefined;
  /** defaults puts the file beneath the inventory, as a role's defaults are. */
  precedence?: "defaults" | undefined;
}

export interface ServicesVars2 {
  /** Variables written in place, merged as a file's are. */
  values: Record<string, unknown>;
}

export interface ServicesTemplates {
  /** For /etc/<service>/environment. */
  environment?: string | undefined;
  /** For /etc/<service>/secrets. */
  secrets?: string | undefined;
  /** For /etc/systemd/system/<service>.service. */
  unit?: string | undefined;
}

export interface ServicesSsh {
  /** The user to log in as. Default: that of ansible.cfg, else of ssh's config. */
  user?: string | undefined;
  /** Whether to become root through sudo. Default: that of ansible.cfg, else false. */
  become?: boolean | undefined;
}

/** A command or a playbook that is a node of the graph. */
export interface TaskConfig {
  /** A shell command. It is shown in previews, so pass secrets in `environment`. */
  run?: string | undefined;
  /** An Ansible playbook, in place of `run`. It runs on the inventory of `services`, or else of ansible.cfg. */
  playbook?: string | undefined;
  /** For a playbook, only the tasks with these tags. */
  tags?: string | readonly string[] | undefined;
  /** For a playbook, not the tasks with these tags. */
  skipTags?: string | readonly string[] | undefined;
  /** For a playbook, only the hosts that match this pattern. */
  limit?: string | readonly string[] | undefined;
  /** For a playbook, variables over all others, as with `-e`. */
  vars?: Record<string, unknown> | undefined;
  /** Where it runs. Default: the project root; on a host, the user's home. */
  dir?: string | undefined;
  /** Variables to set. */
  environment?: Record<string, string | number | boolean | Secret<string | number | boolean>> | undefined;
  /** The task runs again when one of these changes. */
  triggers?: (string | number | boolean | Secret<string | number | boolean>)[] | undefined;
  /** A host of the inventory, to run it there over ssh. */
  host?: string | undefined;
  /** Kubernetes labels, for `-l` and for `needs`. */
  labels?: Record<string, string | number | boolean> | undefined;
  /** What must be deployed first. */
  needs?: NeedsConfig | undefined;
}

/** The fields of a spec. Any string may hold Jinja. */
export interface ServiceDefaults extends OwnKeys {
  /** The name of the unit, the package and the folder in /etc. Default: the file's stem. */
  name?: string | undefined;
  /** An Ansible host pattern, or a list of them. Where it matches no host, the service is not in the stack. */
  group?: string | readonly string[] | undefined;
  /** The unit's description. */
  description?: string | Secret | null | undefined;
  /** Installs the package of the service's name and holds it at this version; or latest. */
  version?: string | number | Secret | null | undefined;
  /** The package that version pins. It is installed even without one. Default: the service's name. */
  package?: string | null | undefined;
  /** A program to ship: an archive, a package file or one executable. */
  artifact?: ServiceArtifact | null | undefined;
  /** Other packages to install, each as name or name=version. */
  required_packages?: readonly string[] | Jinja | null | undefined;
  /** Files that this spec starts from, in order. Paths are from its folder. */
  spec_import?: readonly string[] | undefined;
  /** Labels for -l and for other units' needs. */
  labels?: Record<string, string | number | boolean | Secret> | undefined;
  /** The units to deploy first. */
  needs?: NeedsConfig | undefined;
  /** The ports that it listens on. Every spec reads them as ports.<service>.<port>. */
  ports?: Record<string, number | `${number}` | Jinja> | null | undefined;
  /** Each adds the lines in the variable service_resources[name] to the environment. */
  resources?: readonly string[] | Jinja | null | undefined;
  /** How a change is rolled out. */
  deploy?: ServiceDeploy | undefined;
  /** Resource limits, or unlimited to lift them all. None is set by default. */
  limits?: ServiceLimits | "unlimited" | null | undefined;
  /** The unit's commands. */
  exec?: ServiceExec | undefined;
  /** Whom it runs as. */
  security?: ServiceSecurity | undefined;
  /** Linux capabilities to grant, such as CAP_NET_BIND_SERVICE. */
  capabilities?: readonly string[] | Jinja | null | undefined;
  /** True installs the files and packages only, with no unit. Default: false. */
  cli?: boolean | Jinja | undefined;
  /** The environment: text kept byte for byte, or a map that is quoted for systemd. */
  environments?: string | Secret | Record<string, unknown> | null | undefined;
  /** As environments, in a file of its own whose values are never shown. */
  secrets?: string | Secret | Record<string, unknown> | null | undefined;
  /** More files, by their absolute path on the host. */
  files?: Record<string, ServiceFiles | null> | null | undefined;
  /** Directories to create, by their absolute path on the host. They are never deleted. */
  directories?: Record<string, ServiceDirectories | null> | null | undefined;
  /** systemd directives by section, or packaged to keep the package's unit. A list repeats a key, and null drops it. */
  unit?: ServiceUnit | "packaged" | Jinja | null | undefined;
  /** This service's own templates. They outrank the stack's. */
  templates?: ServiceTemplates | null | undefined;
  /** A stopped host gets the files and packages, and is drained, stopped and disabled. Default: running. */
  state?: "running" | "stopped" | Jinja | null | undefined;
  /** Makes it a job that a timer starts: a calendar such as daily, or a map. */
  schedule?: string | ServiceSchedule | null | undefined;
  /** Several processes on each host, by name. Each reads its own values as instance. */
  instances?: Record<string, Record<string, unknown> | null> | Jinja | null | undefined;
  /** The name that it was deployed under. Each host is handed over, with its history. */
  renamed_from?: string | null | undefined;
  /** Refuses to remove the service. Default: false. */
  protect?: boolean | Jinja | undefined;
  /** Takes over a deployment that specwave did not make, even when it differs. Default: false. */
  adopt?: boolean | Jinja | undefined;
}

export interface ServiceArtifact {
  /** A tar or zip archive, a .deb, an .rpm or a program, relative to the project root. */
  src?: string | null | undefined;
  /** An address that each host fetches, instead of src. It needs sha256. */
  url?: string | Secret | null | undefined;
  /** The SHA-256 that the file must have. */
  sha256?: string | null | undefined;
  /** What status and history call it. */
  version?: string | number | Secret | null | undefined;
  /** How many leading folders to take off each path in an archive. Default: 0. */
  strip?: number | `${number}` | Jinja | null | undefined;
  /** How many versions stay on each host for a rollback, the current one included. Default: 3. */
  keep?: number | `${number}` | Jinja | null | undefined;
}

export interface ServiceDeploy {
  /** Hosts updated at once: a count, or a share of the group such as "25%". Default: 1. */
  serial?: number | `${number}` | Jinja | `${number}%` | undefined;
  /** A health check that runs on each host after its restart. */
  probe?: ServiceDeployProbe | null | undefined;
  /** A shell command that tests the new files. If it fails, the old ones come back and nothing restarts. */
  check?: string | Secret | null | undefined;
  /** Takes a host out of service before its restart or removal: a shell command, or run and host. */
  drain?: string | Secret | ServiceDeployDrain | null | undefined;
  /** Puts a host back in service once its probe has passed, in the same forms as drain. */
  undrain?: string | Secret | ServiceDeployDrain | null | undefined;
  /** Seconds to wait between batches. Default: 0. */
  pause?: number | `${number}` | Jinja | null | undefined;
  /** A shell command that runs on each changed host before its restart. */
  before_restart?: string | Secret | null | undefined;
  /** Ansible roles that run on each batch before its restart. */
  roles?: readonly string[] | Jinja | null | undefined;
  /** Whether a failed batch gets its last good files and version back. Default: true. */
  auto_rollback?: boolean | Jinja | undefined;
}

export interface ServiceDeployProbe {
  /** What to try. Default: command when one is given, else http. */
  type?: "http" | "https" | "tcp" | "command" | Jinja | undefined;
  /** The address to connect to, from the host itself. Default: 127.0.0.1. */
  host?: string | undefined;
  /** The port to connect to. */
  port?: number | `${number}` | Jinja | undefined;
  /** The path that http and https ask for. Default: /. */
  path?: string | Secret | undefined;
  /** A shell command that exits 0 when the service is healthy. */
  command?: string | Secret | undefined;
  /** How many times to try. Default: 12. */
  tries?: number | `${number}` | Jinja | undefined;
  /** Seconds between tries. Default: 5. */
  interval?: number | `${number}` | Jinja | undefined;
  /** Seconds that one try may take. Default: 5. */
  timeout?: number | `${number}` | Jinja | undefined;
  /** Seconds that each batch must stay healthy after its restart. Default: 5 for the first batch of several. */
  stable?: number | `${number}` | Jinja | undefined;
}

export interface ServiceDeployDrain {
  /** A shell command. */
  run: string | Secret;
  /** A host pattern, or local for the machine that runs specwave. Default: the host itself. */
  host?: string | undefined;
}

export interface ServiceLimits {
  /** MemoryMax: bytes, a size such as 500M, a share such as 50%, or unlimited. */
  mem?: string | number | Secret | undefined;
  /** LimitNOFILE: open files, or unlimited. */
  no_file?: number | `${number}` | "unlimited" | Jinja | undefined;
  /** LimitNPROC: processes, or unlimited. */
  nproc?: number | `${number}` | "unlimited" | Jinja | undefined;
  /** Nice: from -20 to 19. */
  nice?: number | `${number}` | Jinja | undefined;
  /** AllowedCPUs, such as 0-3, or unlimited. */
  allowed_cpus?: string | number | Secret | undefined;
}

export interface ServiceExec {
  /** ExecStart: a systemd command line, or a list of exact arguments. Default: /usr/bin/<name>, or with an artifact /opt/<name>/current/<name>. */
  start?: string | Secret | readonly (string | number | Secret)[] | undefined;
  /** ExecStop, in the same forms as start. */
  stop?: string | Secret | readonly (string | number | Secret)[] | null | undefined;
  /** ExecReload, in the same forms as start. */
  reload?: string | Secret | readonly (string | number | Secret)[] | null | undefined;
}

export interface ServiceSecurity {
  /** The system user that runs the service. Default: the service's name. */
  owner?: string | undefined;
  /** That user's group. Default: the owner's name. */
  group?: string | undefined;
}

export interface ServiceFiles {
  /** A template, relative to the project root. */
  src?: string | undefined;
  /** The template's text, instead of src. */
  content?: string | Secret | undefined;
  /** False copies src as it is, whatever bytes it holds. Default: true. */
  template?: boolean | Jinja | undefined;
  /** What a change to the file calls for. Default: restart. */
  on_change?: "restart" | "reload" | "none" | Jinja | undefined;
  /** Octal permissions. Default: "0644", or "0640" when the file holds a secret. */
  mode?: string | number | Secret | undefined;
  /** The file's owner. Default: root. */
  owner?: string | undefined;
  /** The file's group. Default: root, or the service's when others cannot read the file. */
  group?: string | undefined;
  /** A host pattern. The file goes to those hosts instead of the service's own. */
  hosts?: string | undefined;
}

export interface ServiceDirectories {
  /** Octal permissions. Default: "0750". */
  mode?: string | number | Secret | undefined;
  /** The directory's owner. Default: the service's user. */
  owner?: string | undefined;
  /** The directory's group. Default: the service's group. */
  group?: string | undefined;
}

export interface ServiceUnit {
  /** Directives of the unit's [Unit] section. */
  Unit?: Record<string, string | number | boolean | Secret | readonly (string | number | boolean | Secret)[] | null> | null | undefined;
  /** Directives of its [Service] section. */
  Service?: Record<string, string | number | boolean | Secret | readonly (string | number | boolean | Secret)[] | null> | null | undefined;
  /** Directives of its [Install] section. */
  Install?: Record<string, string | number | boolean | Secret | readonly (string | number | boolean | Secret)[] | null> | null | undefined;
  /** With schedule, directives of the timer's [Timer] section. */
  Timer?: Record<string, string | number | boolean | Secret | readonly (string | number | boolean | Secret)[] | null> | null | undefined;
}

export interface ServiceTemplates {
  /** For /etc/<service>/environment. */
  environment?: string | null | undefined;
  /** For /etc/<service>/secrets. */
  secrets?: string | null | undefined;
  /** For the unit. */
  unit?: string | null | undefined;
}

export interface ServiceSchedule {
  /** OnCalendar: when the job runs, such as *-*-* 03:00. */
  calendar?: string | undefined;
  /** RandomizedDelaySec: the longest random delay, such as 10m. */
  jitter?: string | number | Secret | null | undefined;
  /** How long a run may take, such as 1h. By default there is no limit. */
  timeout?: string | number | Secret | null | undefined;
  /** Persistent: makes up for a run that was missed while the host was off. Default: false. */
  catch_up?: boolean | Jinja | undefined;
}

import type { CommandSpec, OptionSpec } from "../command.ts";
import { METRICS_OPTION } from "../deploy-options.ts";
import { INVENTORY_OPTIONS, type InventoryFlags } from "../inventory-options.ts";

export interface PlayFlags extends InventoryFlags {
  readonly limit?: string;
  readonly tags?: string;
  readonly skipTags?: string;
  readonly check?: boolean;
  readonly diff?: boolean;
  readonly forks?: number;
  readonly verbose?: number;
  readonly startAtTask?: string;
  readonly forceHandlers?: boolean;
  readonly listTasks?: boolean;
  readonly listTags?: boolean;
  readonly listHosts?: boolean;
  readonly syntaxCheck?: boolean;
  readonly support?: boolean;
  readonly user?: string;
  readonly connection?: string;
  readonly privateKey?: string;
  readonly timeout?: number;
  readonly sshCommonArgs?: string;
  readonly sshExtraArgs?: string;
  readonly askPass?: boolean;
  readonly become?: boolean;
  readonly becomeUser?: string;
  readonly becomeMethod?: string;
  readonly askBecomePass?: boolean;
  readonly connectionPasswordFile?: string;
  readonly becomePasswordFile?: string;
  readonly metrics?: string;
}

const OWN: readonly OptionSpec[] = [
  { flags: "-l, --limit <pattern>", description: "only the hosts that match, or that @file lists" },
  { flags: "-t, --tags <tags>", description: "only the tasks with these tags", joinedBy: "," },
  { flags: "--skip-tags <tags>", description: "not the tasks with these tags", joinedBy: "," },
  { flags: "-C, --check", description: "change nothing, and say what would change" },
  { flags: "-D, --diff", description: "show how files change" },
  { flags: "-f, --forks <count>", description: "hosts to work on at once (default: 5)", minimum: 1 },
  { flags: "-v, --verbose", description: "print each task's result; repeat it for `verbosity`", counted: true },
  { flags: "--start-at-task <name>", description: "pass over the tasks before this one" },
  { flags: "--force-handlers", description: "run handlers on hosts that have failed too" },
  { flags: "--list-tasks", description: "list the tasks, and run nothing" },
  { flags: "--list-tags", description: "list the tags, and run nothing" },
  { flags: "--list-hosts", description: "list each play's hosts, and run nothing" },
  { flags: "--syntax-check", description: "load the playbook, and run nothing" },
  { flags: "--support", description: "list what the playbook needs and specwave lacks, and run nothing" },
  { flags: "-u, --user <name>", description: "log in as this user" },
  { flags: "-c, --connection <type>", description: "ssh or local" },
  { flags: "--private-key <file>", description: "log in with this key", complete: "file" },
  { flags: "-T, --timeout <seconds>", description: "how long to wait for a connection", minimum: 1 },
  { flags: "--ssh-common-args <args>", description: "more arguments for ssh" },
  { flags: "--ssh-extra-args <args>", description: "more arguments for ssh" },
  { flags: "-k, --ask-pass", description: "ask for the ssh password" },
  {
    flags: "--connection-password-file <file>",
    description: "read the ssh password from this file or program",
    complete: "file",
  },
  { flags: "-b, --become", description: "run tasks as root, or as --become-user" },
  { flags: "--become-user <name>", description: "the user to become (default: root)" },
  { flags: "--become-method <method>", description: "sudo or su" },
  { flags: "-K, --ask-become-pass", description: "ask for the password of sudo or su" },
  {
    flags: "--become-password-file <file>",
    description: "read that password from this file or program",
    complete: "file",
  },
];

export const command: CommandSpec<PlayFlags> = {
  summary: "run Ansible playbooks, with no Python here or on the hosts",
  arguments: [{ name: "<playbooks...>", description: "the playbooks, in order", complete: "file" }],
  options: [
    ...OWN.map((option) => ({ ...option, flagOnly: true })),
    ...INVENTORY_OPTIONS.filter(({ flags }) => !flags.startsWith("--playbook-dir")),
    METRICS_OPTION,
  ],
  examples: [
    "specwave play site.yml -i inventories/production --check --diff",
    "specwave play site.yml -i inventories/production -l web -t nginx -b",
    "specwave play site.yml --support",
  ],
  run: async (options, args) => (await import("../offline/play.ts")).runPlay(options, args),
};

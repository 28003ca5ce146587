// Runs playbooks and roles for a unit of a stack, from what its plan holds.

import { resolve } from "node:path";
import { loadConfig } from "../ansible/config.ts";
import { thaw } from "../ansible/frozen.ts";
import type { Inventory } from "../ansible/inventory/inventory.ts";
import { loadInventory } from "../ansible/inventory/load.ts";
import type { Plugin } from "../ansible/plugins.ts";
import { Keyring, openKeyring } from "../ansible/vault/keyring.ts";
import { TYPED_IDENTITIES } from "../ansible/vault/passwords.ts";
import { isPlainObject } from "../core/data.ts";
import type { Problem } from "../core/errors.ts";
import type { HandlerContext } from "../model/handler.ts";
import type { PlaySetting } from "../model/play.ts";
import { loadScript } from "./load/library.ts";
import { Project } from "./load/project.ts";
import { type Observer, type PlayOptions, type Report, stepEventOf } from "./run/options.ts";
import { passwordsInFiles } from "./run/passwords.ts";
import { RunState } from "./run/state.ts";
import { tagOptions } from "./run/tags.ts";

export type GraphContext = Pick<HandlerContext, "root" | "vaultIds" | "signal" | "note" | "event">;

/** Keeps what a run reports. A real run's tasks are also steps of its unit. */
export class Journal implements Observer {
  readonly reports: Report[] = [];

  constructor(
    private readonly context: GraphContext,
    private readonly isPreview: boolean,
  ) {}

  report(report: Report): void {
    if (report.isUnpredicted || !["ok", "skipped"].includes(report.status)) this.reports.push(report);
    if (!this.isPreview && report.item === undefined && report.status !== "skipped")
      this.context.event(stepEventOf(report));
  }

  warn(message: string): void {
    if (!this.isPreview) this.context.note(message);
  }

  /** The last failure of each host that the run has lost. */
  failures({ failed, unreachable }: RunState): Report[] {
    const isFailure = ({ status, isIgnored }: Report): boolean =>
      (status === "failed" || status === "unreachable") && !isIgnored;
    const own = this.reports.filter(
      (report) => isFailure(report) && !report.isSummary && (failed.has(report.host) || unreachable.has(report.host)),
    );
    return [...new Map(own.map((report) => [report.host, report])).values()];
  }
}

export const problemOf = (report: Report): Problem => ({
  at: report.task.at,
  message: `${report.host}: "${report.task.title}" failed: ${report.message()}`,
  notes: [JSON.parse(report.json()).stderr]
    .filter((text) => typeof text === "string" && text !== "")
    .map((text) => text.slice(-2000)),
});

/** Without this, a built-in filter of the same name would give another result in silence. */
const outOfReach =
  (kind: string): Plugin =>
  () => {
    throw new Error(
      `it is a function in the stack, which no playbook or role can call: move it to a file, and name that in \`services.${kind}s\``,
    );
  };

function pluginsOf({ plugins = {}, inlinePlugins = {} }: PlaySetting, project: Project): PlayOptions["plugins"] {
  return (["filter", "test", "lookup"] as const).flatMap((kind) => {
    const file = plugins[kind];
    const { default: main, ...named } =
      file === undefined ? {} : loadScript(resolve(project.config.root, file), project);
    const exported = Object.entries({ ...(isPlainObject(main) ? main : {}), ...named });
    for (const name of inlinePlugins[kind] ?? []) exported.push([name, outOfReach(kind)]);
    return exported
      .filter(([, each]) => typeof each === "function")
      .map(([name, each]) => [kind, name, each as Plugin] as const);
  });
}

export async function openRun(
  setting: PlaySetting,
  context: GraphContext,
  own: Partial<PlayOptions> = {},
): Promise<{ run: RunState; journal: Journal }> {
  const { root, signal } = context;
  const config = loadConfig(root);
  const opened = await openKeyring(config, { vaultId: context.vaultIds });
  const keyring = TYPED_IDENTITIES.length > 0 ? new Keyring([...TYPED_IDENTITIES, ...opened.identities]) : opened;
  const { inventory: sources, inline, release } = setting;
  const openInventory = (): Promise<Inventory> =>
    loadInventory({ root, sources, inline: inline && thaw(inline), release, config, keyring });
  const project = new Project(config, keyring);
  const shared = thaw(setting.own);
  const layers = new Map(
    setting.vars?.flatMap(({ hosts, data }) => {
      const both = [thaw(data), shared];
      return hosts.map((host) => [host, both] as const);
    }),
  );
  // Describing a service's roles reaches no host, and must work where the password files are not.
  let passwords: ReturnType<typeof passwordsInFiles> | undefined;
  const inFiles = (): NonNullable<typeof passwords> => (passwords ??= passwordsInFiles(config));
  const options: PlayOptions = {
    check: false,
    diff: false,
    forks: Number(config.get("defaults", "forks", "ANSIBLE_FORKS")) || 5,
    verbosity: 0,

    forceHandlers: config.getBoolean("defaults", "force_handlers", "ANSIBLE_FORCE_HANDLERS") ?? false,
    extraVars: thaw(setting.extraVars),
    inventorySources: sources.map((source) => resolve(root, source)),
    login: {
      user: setting.user,
      become: setting.become,
      keys: setting.keys,
      get password() {
        return inFiles().password;
      },
      get becomePassword() {
        return inFiles().becomePassword;
      },
    },
    release,
    allowLookups: own.isPreview ? (setting.allowLookups ?? []) : undefined,
    plugins: pluginsOf(setting, project),
    stack: { defaults: setting.defaults?.map(thaw) ?? [], layersOf: (host) => layers.get(host ?? "") ?? [shared] },
    signal,
    ...own,
    ...tagOptions(config, own.tags, own.skipTags),
  };
  const journal = new Journal(context, options.check);
  return { run: new RunState(project, await openInventory(), options, journal, openInventory), journal };
}

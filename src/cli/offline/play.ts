import { existsSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import type { AnsibleConfig } from "../../ansible/config.ts";
import type { Inventory } from "../../ansible/inventory/inventory.ts";
import { loadInventory } from "../../ansible/inventory/load.ts";
import { askHidden } from "../../ansible/vault/prompt.ts";
import { formatProblem, SpecwaveError } from "../../core/errors.ts";
import { readText } from "../../core/files.ts";
import { Interruption } from "../../core/interruption.ts";
import { logSettings } from "../../core/log.ts";
import { redact } from "../../core/redact.ts";
import { endRun } from "../../core/scratch.ts";
import { print } from "../../core/terminal.ts";
import type { RunEvent } from "../../model/run.ts";
import { describePlaybook } from "../../playbooks/listing.ts";
import { Unplayable } from "../../playbooks/load/model.ts";
import { Project } from "../../playbooks/load/project.ts";
import type { PlayOptions } from "../../playbooks/run/options.ts";
import { passwordsInFiles } from "../../playbooks/run/passwords.ts";
import { RunState } from "../../playbooks/run/state.ts";
import { tagOptions } from "../../playbooks/run/tags.ts";
import { EXIT, loadPlaybooks, runPlaybooks } from "../../playbooks/runner.ts";
import { lacksOf } from "../../playbooks/support.ts";
import type { PlayFlags } from "../commands/play.ts";
import { metricsWriter } from "../metrics-file.ts";
import { describeLacks, PlayPrinter } from "../print/play.ts";
import { openAnsible } from "./ansible.ts";

const SYSTEM_INVENTORY = "/etc/ansible/hosts";

async function ask(question: string, hidden: boolean): Promise<string> {
  if (hidden) return askHidden(question);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return terminal.question(question).finally(() => terminal.close());
}

/** With no inventory, there is only localhost. */
function sourcesOf(flags: PlayFlags, config: AnsibleConfig): readonly string[] {
  if (flags.inventory.length > 0) return flags.inventory;
  return (
    config.getPaths("defaults", "inventory", "ANSIBLE_INVENTORY") ??
    [SYSTEM_INVENTORY].filter((path) => existsSync(path))
  );
}

function limitOf(limit: string | undefined): string | undefined {
  const terms = limit
    ?.split(",")
    .flatMap((term) => (term.startsWith("@") ? readText(term.slice(1)).split(/\s+/) : term));
  return terms?.filter(Boolean).join(",");
}

async function optionsOf(flags: PlayFlags, config: AnsibleConfig): Promise<Omit<PlayOptions, "extraVars" | "signal">> {
  const forks = flags.forks ?? Number(config.get("defaults", "forks", "ANSIBLE_FORKS") ?? 5);
  if (!Number.isInteger(forks) || forks < 1)
    throw new SpecwaveError("forks in ansible.cfg must be a whole number from 1 up");
  const asksPass = flags.askPass || config.getBoolean("defaults", "ask_pass", "ANSIBLE_ASK_PASS");
  const asksBecomePass =
    flags.askBecomePass || config.getBoolean("privilege_escalation", "become_ask_pass", "ANSIBLE_BECOME_ASK_PASS");
  return {
    check: flags.check ?? false,
    diff: flags.diff ?? config.getBoolean("diff", "always", "ANSIBLE_DIFF_ALWAYS") ?? false,
    forks,
    verbosity: flags.verbose ?? (Number(config.get("defaults", "verbosity", "ANSIBLE_VERBOSITY")) || 0),
    ...tagOptions(config, flags.tags?.split(","), flags.skipTags?.split(",")),
    limit: limitOf(flags.limit),
    startAtTask: flags.startAtTask,
    forceHandlers:
      flags.forceHandlers ?? config.getBoolean("defaults", "force_handlers", "ANSIBLE_FORCE_HANDLERS") ?? false,
    inventorySources: sourcesOf(flags, config).map((source) =>
      source.includes(",") ? source : config.resolvePath(source),
    ),
    release: flags.ansible,
    login: {
      ...flags,
      ...passwordsInFiles(config, flags),
      ...(asksPass && { password: await askHidden("SSH password: ") }),
      ...(asksBecomePass && { becomePassword: await askHidden("BECOME password: ") }),
    },
    ask: process.stdin.isTTY ? ask : undefined,
  };
}

async function play(flags: PlayFlags, files: readonly string[], onEvent: (event: RunEvent) => void): Promise<number> {
  const { config, keyring, extraVars } = await openAnsible(flags);
  const interruption = new Interruption("its tasks running on their hosts");
  const options = { ...(await optionsOf(flags, config)), extraVars, signal: interruption.signal };
  const sources = options.inventorySources.length > 0 ? options.inventorySources : [","];
  const openInventory = (): Promise<Inventory> =>
    loadInventory({ root: config.root, sources, release: flags.ansible, config, keyring });
  const inventory = await openInventory();
  if (options.limit !== undefined && inventory.hosts.length > 0 && inventory.match(options.limit).length === 0) {
    throw new SpecwaveError(`--limit ${options.limit} matches no host of the inventory`);
  }
  const showsSkipped = config.getBoolean("defaults", "display_skipped_hosts", "ANSIBLE_DISPLAY_SKIPPED_HOSTS") ?? true;
  const showsOk = config.getBoolean("defaults", "display_ok_hosts", "ANSIBLE_DISPLAY_OK_HOSTS") ?? true;
  const printer = new PlayPrinter({
    playbook: files.join(","),
    verbosity: options.verbosity,
    showsSkipped,
    showsOk,
    onEvent,
  });
  const run = new RunState(new Project(config, keyring), inventory, options, printer, openInventory);
  const playbooks = loadPlaybooks(run, files);
  if (flags.support) {
    const lacks = lacksOf(
      run,
      playbooks.flatMap(({ plays }) => plays),
    );
    print(redact(describeLacks(lacks)));
    return lacks.some(({ isSure }) => isSure) ? EXIT.unplayable : EXIT.ok;
  }
  if (flags.listHosts || flags.listTasks || flags.listTags || flags.syntaxCheck) {
    print(playbooks.flatMap((playbook) => describePlaybook(run, playbook, flags)).join("\n"));
    return EXIT.ok;
  }
  return interruption.during(() => runPlaybooks(run, playbooks));
}

export async function runPlay(flags: PlayFlags, files: readonly string[]): Promise<number> {
  const write = flags.metrics ? metricsWriter(flags.metrics) : undefined;
  const events: RunEvent[] = [];
  let code: number = EXIT.error;
  try {
    code = await play(flags, files, (event) => void (write && events.push(event)));
  } catch (error) {
    if (!(error instanceof Unplayable)) throw error;
    for (const problem of error.problems) logSettings.write(`error: ${redact(formatProblem(problem))}`);
    code = EXIT.unplayable;
  } finally {
    const outcome = code === EXIT.ok ? ("done" as const) : ("failed" as const);
    const results = [
      { unit: `task:${files.join(",")}` as const, action: "update" as const, outcome, seconds: process.uptime() },
    ];
    write?.({
      command: "play",
      stack: "",
      events,
      result: { stack: "", results, unchanged: [], interrupted: code === EXIT.interrupted },
    });
    await endRun();
  }
  return code;
}

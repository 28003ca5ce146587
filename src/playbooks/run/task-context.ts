import { basename, dirname, join } from "node:path";
import { readDecrypted } from "../../ansible/data-file.ts";
import { tryStat } from "../../ansible/glob.ts";
import { type DataMap, toPlain } from "../../core/data.ts";
import { readBytes } from "../../core/files.ts";
import { textOf } from "../module/arguments.ts";
import { fail, type TaskContext } from "../module/define.ts";
import { findBuiltIn } from "../modules/index.ts";
import { defaultsFor } from "./arguments.ts";
import type { Call } from "./call.ts";
import { unsealed } from "./secrets.ts";

export function taskContext(
  call: Call,
  given: DataMap,
  signal: AbortSignal,
  asyncSeconds: number | undefined,
): TaskContext {
  const { run, task, evaluator, secrets, effects } = call;
  const { project, variables, options } = run;
  const { folder } = evaluator.viewpoint.play;
  const { at } = task;
  return {
    hostName: call.host,
    playbookDir: folder,
    verbosity: options.verbosity,
    isPreview: options.isPreview ?? false,
    given,
    asyncSeconds,
    signal,
    findFile(subfolder, name) {
      const homes = [...evaluator.variables.folders, folder].flatMap((home) => [
        ...(basename(home) === "tasks" ? [join(dirname(home), subfolder)] : []),
        ...(name.startsWith(`${subfolder}/`) ? [] : [join(home, subfolder)]),
        home,
      ]);
      const paths = [...new Set(homes.map((home) => project.config.resolvePath(name, home)))];
      return (
        paths.find((path) => tryStat(path)) ??
        fail(`cannot find ${name}: it is not at ${paths.map(project.label).join(" or ")}`)
      );
    },
    readFile(path, { decrypt = true } = {}) {
      if (!decrypt) return readBytes(path, { label: project.label(path) });
      const { bytes, encrypted } = readDecrypted(project.config.root, path, project);
      if (encrypted) secrets.add(bytes.toString());
      return bytes;
    },
    readVariables: (path) => project.readVariables(path, at),
    renderFile(path, syntax, own = new Map()) {
      const rendered = evaluator.with(own).variables.scope.renderFile(path, { at, syntax });
      secrets.addMarked(rendered);
      return rendered.text;
    },
    variable(...path) {
      const found = evaluator.variables.scope.read(path);
      return found && toPlain(unsealed(secrets.take(found)));
    },
    evaluate: (expression) => secrets.take(evaluator.variables.scope.expression(expression, at)),
    defaultsOf: (module) => defaultsFor(findBuiltIn(module)?.name ?? module, call),
    holds: (data) => evaluator.holds({ data, at }),
    renderKey: (data) => textOf(unsealed(secrets.take(evaluator.variables.scope.evaluate(data, { at })))),
    setVariables: (level, values, { merge } = {}) =>
      void effects.push((host) =>
        level === "facts" ? variables.setFacts(host, values, folder) : variables.set(host, level, values, merge),
      ),
    editInventory: (edit) => void run.inventoryEdits.push(edit),
    groupsOf(host) {
      const inventory = variables.inventoryIn(folder);
      return inventory.has(host) ? inventory.groupNames(host) : undefined;
    },
    jobResult: (id) => run.jobs.get(id)?.result,
    hide: (text) => secrets.add(text),
    holdsSecret: (text) => secrets.mask(text) !== text,
    warn: (message) => run.observer.warn(secrets.mask(message)),
    ask: async (question, { hidden = false } = {}) => options.ask?.(secrets.mask(question), hidden),
  };
}

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { plainText } from "../../core/secret.ts";
import type { OpenStack } from "../../plan/build.ts";
import type { Difference } from "./compare.ts";
import type { Result } from "./result.ts";
import { isSame } from "./same.ts";
import type { Side } from "./side.ts";

/** What decides where a stack's state is kept, and whether `up` starts at all. */
function settingsOf({ project, unmet }: OpenStack): Record<string, string> {
  return {
    "project, which the state is kept under": project === undefined ? "" : `project: ${project}\n`,
    "needs that stop a deploy": unmet.map(({ message }) => `${message}\n`).join(""),
  };
}

/** Pulumi's own files, which name the project, the backend, the secrets provider and the program. */
function pulumiFilesOf({ stack: { target } }: OpenStack): Record<string, string> {
  const names = ["Pulumi", `Pulumi.${target.name}`].flatMap((name) => [`${name}.yaml`, `${name}.yml`]);
  const present = names.filter((name) => existsSync(join(target.root, name)));
  // Bare `pulumi` writes a salt on its first run, which changes nothing that is deployed.
  const texts = present.map((name) => [
    name,
    readFileSync(join(target.root, name), "utf8").replace(/^encryptionsalt:.*\n?/m, ""),
  ]);
  return Object.fromEntries(texts.filter(([, text]) => text !== ""));
}

/** Only their names are shown: a backend's address or a setting may hold a password. */
function fileEdits(before: Record<string, string>, after: Record<string, string>): Difference[] {
  const edited = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
  return edited.map((name) => {
    const lines = [plainText(`${name}\n`)];
    return { part: "Pulumi's files", removed: name in before ? lines : [], added: name in after ? lines : [] };
  });
}

/** A row for the stack itself, if something differs that belongs to no unit. */
export async function compareStacks(stack: string, base: Side, tree: Side): Promise<Result[]> {
  const [before, after] = [settingsOf(base.open), settingsOf(tree.open)];
  const files = fileEdits(pulumiFilesOf(base.open), pulumiFilesOf(tree.open));
  if (files.length === 0 && isSame(before, after)) return [];
  const [{ compareText }, { toChanges }] = await Promise.all([import("./compare.ts"), import("./changes.ts")]);
  const settings = Object.entries(after).flatMap(([part, text]) =>
    compareText(part, plainText(before[part] ?? ""), plainText(text)),
  );
  const changes = toChanges([...settings, ...files], false);
  return [{ stack, unit: "*", kind: "stack", verdict: "DIFF", restarts: 0, changes }];
}

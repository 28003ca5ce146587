// Which hosts a play runs on, and in which batches.
import { randomInt } from "node:crypto";
import { hashPassword, randomSalt } from "../../ansible/filters/crypt/password-hash.ts";
import { seeded } from "../../ansible/filters/random.ts";
import { unknownNames } from "../../ansible/inventory/patterns.ts";
import { type Data, neverRendered } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { redact } from "../../core/redact.ts";
import { toSecret } from "../../core/yaml/tags.ts";
import { compareText } from "../../jinja/values/text.ts";
import { entriesOf, oneOrMore } from "../load/keywords.ts";
import { asList, type Play } from "../load/model.ts";
import { Batch } from "./batch.ts";
import type { RunState } from "./state.ts";
import { attempt } from "./task.ts";

/** No answer is ever rendered, so each is `unsafe`. */
const PROMPT_FIELDS = ["name", "prompt", "default", "private", "confirm", "encrypt", "salt", "salt_size", "unsafe"];
const LINEAR = /^(linear|mitogen_linear)$/;
export const STRATEGIES = /^(linear|free|host_pinned|mitogen_(linear|free|host_pinned))$/;

export function patternOf(run: RunState, play: Play): string[] {
  return asList(run.evaluator({ play, context: play.context }).value(play.keywords.get("hosts")))
    .flat()
    .map(String);
}

export function nameOf(run: RunState, play: Play): string {
  const written = play.keywords.get("name");
  const name = attempt(() => run.evaluator({ play, context: play.context }).text(written)) ?? written?.data?.toString();
  return redact(name || patternOf(run, play).join(","));
}

/** The hosts that a play's pattern and `--limit` match, failed ones too. */
export function hostsOf(run: RunState, play: Play, { isOrdered = true } = {}): string[] {
  const { limit, isAllowed = () => true } = run.options;
  const inventory = run.variables.inventoryIn(play.folder);
  const pattern = patternOf(run, play).join(",");
  const allowed = limit === undefined ? undefined : new Set(inventory.match(limit));
  const matched = pattern.trim() === "" ? [] : inventory.match(pattern, play.keywords.get("hosts")?.at);
  const hosts = matched.filter((host) => (allowed?.has(host) ?? true) && isAllowed(host));
  if (!isOrdered) return hosts;
  const written = play.keywords.get("order");
  const order = run.evaluator({ play, context: play.context }).text(written) ?? "inventory";
  if (order === "shuffle")
    return hosts
      .map((host) => [randomInt(2 ** 40), host] as const)
      .sort(([a], [b]) => a - b)
      .map(([, host]) => host);
  if (!/^(reverse_)?(inventory|sorted)$/.test(order))
    throw new SpecwaveError({ at: written?.at, message: `there is no order "${order}"` });
  if (order.endsWith("sorted")) hosts.sort(compareText);
  return order.startsWith("reverse") ? hosts.reverse() : hosts;
}

/** The last size of `serial` repeats. */
function batchesOf(hosts: readonly string[], sizes: readonly Data[], play: Play): string[][] {
  const batches: string[][] = [];
  for (let start = 0; start < hosts.length; start += batches.at(-1)?.length ?? 0) {
    const written = String(sizes[batches.length] ?? sizes.at(-1) ?? 0);
    const size = written.endsWith("%")
      ? Math.max(1, Math.floor((Number(written.slice(0, -1)) * hosts.length) / 100))
      : Number(written);
    if (!Number.isInteger(size))
      throw new SpecwaveError({
        at: play.keywords.get("serial")?.at,
        message: "serial must be a whole number or a percentage",
      });
    batches.push(hosts.slice(start, size > 0 ? start + size : undefined));
  }
  return batches;
}

export const unknownPromptFields = (play: Play): string[] =>
  oneOrMore(play.keywords.get("vars_prompt"))
    .flatMap(({ data, at }) => [...entriesOf(data, "a prompt", at).keys()])
    .filter((field) => !PROMPT_FIELDS.includes(field));

/** Without a terminal, each takes its default. */
async function promptForVariables(run: RunState, play: Play): Promise<void> {
  const evaluator = run.evaluator({ play, context: play.context });
  for (const { data, at } of oneOrMore(play.keywords.get("vars_prompt"))) {
    const fields = entriesOf(data, "a prompt", at);
    const name = evaluator.text(fields.get("name")) ?? "";
    if (run.options.extraVars.has(name)) continue;
    const isPrivate = evaluator.flag(fields.get("private")) ?? true;
    const ask = (prefix = ""): Promise<string> | undefined =>
      run.options.ask?.(`${prefix}${evaluator.text(fields.get("prompt")) ?? name}: `, isPrivate);
    const typed = await ask();
    if (evaluator.flag(fields.get("confirm")) && typed !== (await ask("confirm ")))
      throw new SpecwaveError({ at, message: "the two answers differ" });
    const answer = typed || (evaluator.value(fields.get("default")) ?? typed);
    if (answer === undefined)
      throw new SpecwaveError({ at, message: `there is no terminal to ask for ${name} on`, hint: `pass it with -e` });
    const scheme = evaluator.text(fields.get("encrypt"));
    const value = neverRendered(
      scheme
        ? hashPassword(String(answer), scheme, {
            salt:
              evaluator.text(fields.get("salt")) ??
              randomSalt(scheme, seeded(null), evaluator.number(fields.get("salt_size"))),
          })
        : answer,
    );
    play.vars.push(new Map([[name, isPrivate && typed ? toSecret(value) : value]]));
  }
}

export function strategyOf(run: RunState, play: Play): string {
  const own = run.evaluator({ play, context: play.context }).text(play.keywords.get("strategy"));
  return (own ?? run.project.config.get("defaults", "strategy", "ANSIBLE_STRATEGY") ?? "linear").replace(
    /^ansible\.\w+\./,
    "",
  );
}

function reportUnknownNames(run: RunState, play: Play): void {
  const { config } = run.project;
  const choices = ["warning", "error", "ignore"];
  const policy = config.getChoice(choices, "inventory", "host_pattern_mismatch", "ANSIBLE_HOST_PATTERN_MISMATCH");
  const patterns = [...patternOf(run, play), ...(run.options.limit ? [run.options.limit] : [])];
  for (const unknown of unknownNames(run.variables.inventoryIn(play.folder), patterns.join(","))) {
    const message = redact(`no group or host is named ${unknown}`);
    if (policy === "error") throw new SpecwaveError({ at: play.at, message });
    if (policy !== "ignore") run.observer.warn(message);
  }
}

export async function runPlay(run: RunState, play: Play): Promise<void> {
  const { keywords, context } = play;
  run.variables.playMagic = new Map();
  await promptForVariables(run, play);
  const evaluator = run.evaluator({ play, context });
  const [name, allHosts] = [nameOf(run, play), hostsOf(run, play)];
  const about = {
    name,
    allHosts: hostsOf(run, play, { isOrdered: false }),
    mostFailing: evaluator.number(keywords.get("max_fail_percentage")),
  };
  const forcesHandlers = evaluator.flag(keywords.get("force_handlers")) ?? run.options.forceHandlers;
  const isLinear = LINEAR.test(strategyOf(run, play));
  const [roleCount, handlerCount] = [play.roles.length, play.handlers.length];
  reportUnknownNames(run, play);
  if (allHosts.length === 0) {
    run.observer.play?.(name);
    run.observer.note?.("skipping: no hosts matched");
  }
  for (const all of batchesOf(allHosts, asList(evaluator.value(keywords.get("serial"))), play)) {
    run.observer.play?.(name);
    const hosts = all.filter((host) => !run.isOut(host));
    const batch = new Batch(run, play, hosts, about);
    await Promise.all(
      (isLinear ? [hosts] : hosts.map((host) => [host])).map((some) => batch.runSections(some, forcesHandlers)),
    );
    // What includes have added belongs to this batch alone.
    play.roles.length = roleCount;
    play.handlers.length = handlerCount;
    run.isOver ||= hosts.length === all.length && hosts.every((host) => run.isOut(host));
    if (run.isOver || batch.endsPlay) return;
  }
}

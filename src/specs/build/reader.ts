import type { Evaluated, Recording, Scope } from "../../ansible/scope.ts";
import { VaultPasswordError } from "../../ansible/vault/errors.ts";
import type { Data } from "../../core/data.ts";
import { type Origin, type Problem, problemsOf } from "../../core/errors.ts";
import { type MarkedText, type Path, plainText, secretText } from "../../core/secret.ts";
import { formatPath } from "../../core/validate.ts";
import { floatRepr } from "../../jinja/values/print.ts";
import { holdsJinja } from "./fields.ts";
import { type NameRule, refusal } from "./names.ts";
import { fieldAt, locate, type Spec, tryTyped } from "./spec.ts";

/** What renders one spec for one host: our engine, or a stand-in for it. */
export type Renderer = Pick<Scope, "read" | "evaluate" | "renderFile" | "renderText"> &
  Partial<Pick<Scope, "record" | "fits">>;

/** What the readers of one spec have found, for one another. A constant took no render. */
export type Findings = Map<string, Recording<unknown> & { readonly isConstant: boolean }>;

export type Value = Pick<Evaluated, "value" | "secret" | "marked"> & Partial<Pick<Evaluated, "secretPaths">>;

const isLiteral = (data: Data): boolean => typeof data !== "object" && !(typeof data === "string" && holdsJinja(data));

/** A scalar as text. Booleans are in lower case, as programs other than Python read them. */
export function tryText({ value, secret, marked }: Value): MarkedText | undefined {
  if (marked) return marked;
  if (typeof value === "object") return undefined;
  const text = typeof value === "number" ? floatRepr(value) : String(value);
  return secret ? secretText(text) : plainText(text);
}

export function tryFlag(text: string): boolean | undefined {
  if (/^(true|yes|on|y|t|1)$/i.test(text)) return true;
  return /^(false|no|off|n|f|0)$/i.test(text) ? false : undefined;
}

export const tryWhole = (text: string): number | undefined =>
  /^[+-]?\d[\d_]*$/.test(text) ? Number(text.replaceAll("_", "")) : undefined;

/**
 * Reads a spec's fields as they render on one host. A field that is unset or wrong reads as `undefined`,
 * and what was wrong is kept in `problems`, so that one run reports it all.
 */
export class SpecReader {
  /** How many times it has needed the renderer. */
  private renders = 0;

  constructor(
    readonly spec: Spec,
    private readonly renderer: Renderer,
    private readonly findings: Findings = new Map(),
    readonly problems: Problem[] = [],
    /** The instance that it reads for. What is found for one holds for no other. */
    private readonly instance?: string,
  ) {}

  /** A reader that renders in another way, and adds to the same findings and problems. */
  through(renderer: Renderer, instance = this.instance): SpecReader {
    return new SpecReader(this.spec, renderer, this.findings, this.problems, instance);
  }

  /**
   * Works something out once for all hosts on which the variables that it reads are the same.
   * Whatever else `work` depends on, and may differ between hosts, must be in `subject`.
   */
  shared<T>(subject: string, work: () => T): T {
    const key = this.instance === undefined ? subject : `${subject} of ${this.instance}`;
    const known = this.findings.get(key);
    if (known && (known.isConstant || this.renderer.fits?.(known))) {
      if (!known.isConstant) this.renders++;
      return known.result as T;
    }
    const { renders } = this;
    const problems = this.problems.length;
    const recording: Recording<T> = this.renderer.record?.(work) ?? { result: work() };
    if (this.problems.length === problems)
      this.findings.set(key, {
        result: recording.result,
        dependsOn: recording.dependsOn,
        isConstant: this.renders === renders,
      });
    return recording.result;
  }

  render<T>(work: (renderer: Renderer) => T): T | undefined {
    this.renders++;
    return this.attempt(() => work(this.renderer));
  }

  written(path: Path): NonNullable<Data> | undefined {
    return fieldAt(this.spec.data, path);
  }

  /** The keys of a map as written, but for those that are empty. */
  keys(path: Path): string[] {
    const map = this.written(path);
    return map instanceof Map ? [...map].filter(([, value]) => value !== null).map(([key]) => String(key)) : [];
  }

  locate(path: Path): Origin {
    return locate(this.spec, path);
  }

  refuse(path: Path, fault: string, hint?: string): undefined {
    this.problems.push({ at: this.locate(path), message: `${formatPath(path)} ${fault}`, hint });
    return undefined;
  }

  /** A vault password that does not fit is no fault of one spec, so it is not caught. */
  attempt<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (error instanceof VaultPasswordError) throw error;
      this.problems.push(...problemsOf(error));
      return undefined;
    }
  }

  value(path: Path): Value | undefined {
    const written = this.written(path);
    if (written === undefined) return undefined;
    if (isLiteral(written)) return { value: written, secret: false };
    return this.render((renderer) => renderer.read(["service", ...path]));
  }

  /** Text that may hold secrets. */
  marked(path: Path): MarkedText | undefined {
    const written = this.written(path);
    if (written === undefined) return undefined;
    if (typeof written === "string" && !holdsJinja(written)) return plainText(written);
    const typed = tryTyped(this.spec, path);
    return typed === undefined ? this.printed(path) : plainText(typed);
  }

  private printed(path: Path): MarkedText | undefined {
    const found = this.value(path);
    if (found === undefined || found.value === null) return undefined;
    return (
      tryText(found) ??
      this.refuse(
        path,
        "must be text, but is a list, a map or a date",
        "turn it into text with a filter such as to_json, join or string",
      )
    );
  }

  /** Text that plans and logs show as it is. */
  text(path: Path): string | undefined {
    const marked = this.marked(path);
    return marked && this.inClear(path, marked);
  }

  inClear(path: Path, { text, secrets }: MarkedText): string | undefined {
    if (secrets.length === 0) return text;
    return this.refuse(
      path,
      "is made from a secret, but would be stored and shown in clear",
      "keep its value out of the vault, and out of the spec's secrets",
    );
  }

  name(path: Path, rule: NameRule): string | undefined {
    const text = this.text(path);
    return text === undefined ? undefined : this.checkName(path, text, rule);
  }

  checkName(path: Path, name: string, rule: NameRule): string | undefined {
    if (rule.pattern.test(name)) return name;
    this.problems.push({ at: this.locate(path), message: refusal(name, rule), hint: rule.hint });
    return undefined;
  }

  /** A field that `parse` accepts; `wanted` says what that is. */
  parsed<T>(path: Path, wanted: string, parse: (text: string) => T | undefined): T | undefined {
    const printed = this.printed(path);
    const text = printed && this.inClear(path, printed);
    if (text === undefined) return undefined;
    return parse(text.trim()) ?? this.refuse(path, `must be ${wanted}, but is ${JSON.stringify(text)}`);
  }

  whole(path: Path, least: number, most: number): number | undefined {
    return this.parsed(path, `a whole number from ${least} to ${most}`, (text) => {
      const number = tryWhole(text);
      return number !== undefined && number >= least && number <= most ? number : undefined;
    });
  }

  flag(path: Path): boolean | undefined {
    return this.parsed(path, "true or false", tryFlag);
  }

  oneOf<Word extends string>(path: Path, words: readonly Word[]): Word | undefined {
    const wanted = `${words.slice(0, -1).join(", ")} or ${words.at(-1)}`;
    return this.parsed(path, wanted, (text) => words.find((word) => word === text));
  }

  /** A shell command. A blank one counts as unset. */
  command(path: Path): MarkedText | undefined {
    const command = this.marked(path);
    if (command?.text.includes("\0")) return this.refuse(path, "holds a NUL character");
    return command?.text.trim() ? command : undefined;
  }

  /** A list of texts, written out or given by Jinja, each with the path that locates it. */
  list(path: Path): { readonly text: string; readonly path: Path }[] {
    const written = this.written(path);
    if (written === undefined) return [];
    const texts = Array.isArray(written) ? written.map((_, index) => this.text([...path, index])) : this.rendered(path);
    return texts.flatMap((text, index) => (text === undefined ? [] : [{ text, path: [...path, index] }]));
  }

  names(path: Path, rule: NameRule): string[] {
    return this.list(path).flatMap((item) => this.checkName(item.path, item.text, rule) ?? []);
  }

  private rendered(path: Path): (string | undefined)[] {
    const found = this.value(path);
    if (found === undefined) return [];
    const items = Array.isArray(found.value)
      ? found.value.map((value) => tryText({ value, secret: found.secret }))
      : [undefined];
    if (items.every((item) => item !== undefined)) return items.map((item) => this.inClear(path, item));
    return [this.refuse(path, "must render to a list of names")];
  }
}

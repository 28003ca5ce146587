// Conditions, and the keywords whose values may be templates.
import { tryBoolean } from "../../ansible/boolean.ts";
import { holdsJinja } from "../../ansible/render/templates.ts";
import { type Data, type DataMap, originOf, UnsafeText } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { fromData } from "../../jinja/values/convert.ts";
import { truthy, typeName } from "../../jinja/values/value.ts";
import type { Written } from "../load/model.ts";
import { sealed } from "./secrets.ts";
import type { RunVariables, TaskVariables, Viewpoint } from "./variables.ts";

const LONE_TEMPLATE = /^\s*\{\{(?:(?!\}\}|\{\{).)*\}\}\s*$/s;
const QUOTED = /'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"/gs;

/** Evaluates what a task says, with the variables of one viewpoint. */
export class Evaluator {
  #variables: TaskVariables | undefined;

  constructor(
    private readonly run: RunVariables,
    readonly viewpoint: Viewpoint,
    /** A condition need not be a boolean, as before Ansible 2.19. */
    private readonly isLenient: boolean,
  ) {}

  get variables(): TaskVariables {
    this.#variables ??= this.run.at(this.viewpoint);
    return this.#variables;
  }

  /** With more variables on top, and with what tasks have set since. */
  with(layer: DataMap, changes: Partial<Viewpoint> = {}): Evaluator {
    return new Evaluator(
      this.run,
      { ...this.viewpoint, own: [...(this.viewpoint.own ?? []), layer], ...changes },
      this.isLenient,
    );
  }

  /** `undefined` if the keyword is not set, is null or is `omit`. */
  value(written: Written | undefined): Data | undefined {
    if (!written) return undefined;
    const { data, at } = written;
    if (typeof data === "string" ? !holdsJinja(data) : typeof data !== "object") return data;
    return this.variables.scope.evaluateUnlessOmitted(data, "the value", at)?.value ?? undefined;
  }

  text(written: Written | undefined): string | undefined {
    return this.value(written)?.toString();
  }

  flag(written: Written | undefined): boolean | undefined {
    const value = this.value(written);
    if (value === undefined) return undefined;
    return tryBoolean(fromData(value)) ?? refuse(written, "this must be true or false");
  }

  number(written: Written | undefined): number | undefined {
    const value = this.value(written);
    if (value === undefined) return undefined;
    return typeof value === "object" || Number.isNaN(Number(value))
      ? refuse(written, "this must be a number")
      : Number(value);
  }

  /** The first condition that is false. */
  firstFalse(conditions: readonly Written[]): Written | undefined {
    return conditions.find((condition) => !this.holds(condition));
  }

  holds(condition: Written): boolean {
    const value = this.#condition(condition);
    if (typeof value === "boolean") return value;
    if (this.isLenient) return condition.data === "" || truthy(fromData(value));
    return refuse(
      condition,
      `a condition must give a boolean, and this gives ${typeName(fromData(value))}`,
      "compare it with something, or add `| bool`",
    );
  }

  #condition({ data: given, at }: Written): Data {
    const data = given instanceof UnsafeText ? given.text : given;
    if (typeof data !== "string" || data.trim() === "") return data;
    const { scope } = this.variables;
    if (!data.includes("{{") && !data.includes("{%")) return scope.expression(data, at).value;
    if (LONE_TEMPLATE.test(data) || data.startsWith("{%")) {
      const own = this.#ownText(data.replace(/[{}\s]/g, ""));
      if (Array.isArray(own)) return !this.firstFalse(own.map((each) => ({ data: each, at })));
      const { value } = scope.evaluate(data, { at });
      return typeof value === "string" && (value === own || /^(True|False)$/.test(value))
        ? scope.expression(value, at).value
        : value;
    }
    // A template inside quotes becomes a variable, so that its value stays text.
    const embedded: DataMap = new Map();
    const expression = data.replace(QUOTED, (quoted) => {
      if (!quoted.includes("{{")) return quoted;
      const name = `specwave_text_${embedded.size}`;
      embedded.set(name, sealed(scope.evaluate(quoted.slice(1, -1), { at })));
      return `(${name} | string)`;
    });
    const source = this.run.release === "2.16" ? scope.renderText(expression, { at }).text : expression;
    return this.with(embedded).variables.scope.expression(source, at).value;
  }

  /** A variable's text is a condition in turn only if a file holds it. What a host has said must never be evaluated. */
  #ownText(name: string): Data | undefined {
    const layer = this.variables.layers.findLast((each) => each.has(name));
    const data = layer && originOf(layer, name) && !layer.has("ansible_facts") ? layer.get(name) : undefined;
    return Array.isArray(data) && !(data.length > 0 && data.every((each) => typeof each === "string"))
      ? undefined
      : data;
  }
}

function refuse(written: Written | undefined, message: string, hint?: string): never {
  throw new SpecwaveError({ at: written?.at, message, hint });
}

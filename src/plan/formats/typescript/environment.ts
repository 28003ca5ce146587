// A script's strings do not say where they came from, so values from the environment are recognised by their content.
import { type Data, type DataMap, neverRendered, originOf } from "../../../core/data.ts";
import { type Problem, throwIfAny } from "../../../core/errors.ts";
import { isMadeFrom, saysSecret } from "../../../core/secret-names.ts";
import { toSecret } from "../../../core/yaml/tags.ts";
import { shownPartOf } from "../nelmwave/secrets.ts";

interface Variable {
  readonly name: string;
  readonly value: string;
  /** The script's text holds its name. */
  readonly isNamed: boolean;
}

/** A script may compute a variable's name. A value of this length is then unlikely to be met by chance. */
const DISTINCTIVE = 8;
const MARKABLE =
  /^((defaults|releases\t[^\t]*)\t(sets|values\t\d+\tvalues)|tasks\t[^\t]*\t(environment|triggers)|services\t(vars|(?!hosts)[^\t]*\t[^\t]*)\t[^\t]*|services\thosts\t[^\t]*\t(privateKey|becomePassword|vars))(\t|$)/;

function variablesOf(code: string): Variable[] {
  const words = new Set(code.match(/\w+/g));
  return Object.entries(process.env)
    .map(([name, value = ""]) => ({ name, value, isNamed: words.has(name) }))
    .filter(({ value, isNamed }) => value.length >= (isNamed ? 1 : DISTINCTIVE));
}

/** The keys that speak of a value. Those above `sets` name a release, and those of a spec may name a file. */
function keysOf(path: readonly string[], container: DataMap | Data[]): string[] {
  const name = path.at(-1) === "value" && container instanceof Map ? container.get("name") : undefined;
  const keys =
    path[0] === "services" || path[0] === "tasks" ? path.slice(-1) : path.slice(path[0] === "defaults" ? 2 : 3);
  return typeof name === "string" ? [...keys, name] : keys;
}

function isFromSecret(text: string, keys: readonly string[], variables: readonly Variable[]): boolean {
  const isReceived = keys.some(saysSecret);
  return variables.some(({ name, value, isNamed }) => {
    if (saysSecret(name) || (isReceived && isNamed)) return isMadeFrom(text, value);
    return isReceived && text === value;
  });
}

/** Marks the secret values from the environment in a script's stack. One in a field that is shown in clear is refused. */
export function markEnvironment(stack: DataMap, code: string): void {
  const variables = variablesOf(code);
  const problems: Problem[] = [];
  const visit = (container: DataMap | Data[], parent: readonly string[]): void => {
    for (const [key, value] of [...container.entries()]) {
      const path = [...parent, String(key)];
      if (value instanceof Map || Array.isArray(value)) visit(value, path);
      if (typeof value !== "string" && typeof value !== "bigint" && typeof value !== "number") continue;
      if (!MARKABLE.test(path.join("\t"))) {
        const shown = shownPartOf(value, path);
        const exposed = variables.find((each) => each.isNamed && saysSecret(each.name) && isExposed(shown, each));
        if (exposed) problems.push({ at: originOf(container, key)?.key, ...exposure(exposed.name) });
      } else if (isFromSecret(String(value), keysOf(path, container), variables)) {
        const isVerbatim = container instanceof Map && key === "content" && container.get("template") === false;
        const marked = toSecret(isVerbatim ? neverRendered(value) : value);
        if (container instanceof Map) container.set(key, marked);
        else container[Number(key)] = marked;
      }
    }
  };
  visit(stack, []);
  throwIfAny(problems);
}

/** A short value, such as that of `USE_TOKEN=1`, equals a label or a version by chance. */
const isExposed = (shown: Data | undefined, { value }: Variable): boolean =>
  typeof shown === "string" && value.length >= DISTINCTIVE && isMadeFrom(shown, value);

const exposure = (name: string): Omit<Problem, "at"> => ({
  message: `this is made from ${name}, whose name says that it is secret, but would be stored and shown in clear`,
  hint: "a secret can go in `sets`, in a login or in a task's `environment`; if it is no secret, rename the variable",
});

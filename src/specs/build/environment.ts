import { originAt } from "../../core/data.ts";
import type { Origin } from "../../core/errors.ts";
import { concatText, type MarkedText, type Path, plainText, secretText } from "../../core/secret.ts";
import { assignment, whyUnfit } from "./env-file.ts";
import { VARIABLE_NAME } from "./names.ts";
import { type SpecReader, tryText } from "./reader.ts";

// The built-in environment and secrets files. Their bytes are stable: a change here restarts every service.

type Field = "environments" | "secrets";

function lineOf(reader: SpecReader, path: Path, key: string, value: MarkedText = plainText("")): MarkedText | string {
  const name = reader.checkName(path, key, VARIABLE_NAME);
  const fault = whyUnfit(key, value.text);
  if (fault) reader.refuse(path, `${fault}, so systemd would not start the service`, "put the value in one of `files`");
  return name === undefined ? "" : assignment(name, value);
}

/** The lines of a map that one expression gives, as in `environments: "{{ settings }}"`. */
function tryRenderedMap(reader: SpecReader, field: Field, text: string, at?: Origin): MarkedText | undefined {
  const found = reader.render((renderer) => renderer.evaluate(text.trim(), { at }));
  if (!(found?.value instanceof Map)) return undefined;
  const isWhollySecret = found.secret && found.secretPaths.every((path) => path.length === 0);
  const lines = [...found.value].map(([name, value]) => {
    const key = String(name);
    // In a secret map even the names are secret, so no message may quote one.
    const path = isWhollySecret ? [field] : [field, key];
    if (isWhollySecret && !VARIABLE_NAME.pattern.test(key))
      return reader.refuse(path, "has a key that is not valid", VARIABLE_NAME.hint) ?? "";
    const secret = found.secretPaths.some(([first]) => first === key);
    const shown =
      tryText({ value: value ?? "", secret }) ??
      reader.refuse(path, "holds a list, a map or a date", "turn it into text");
    return lineOf(reader, path, key, shown);
  });
  return isWhollySecret ? secretText(concatText(lines).text) : concatText(lines);
}

/** A text as it renders, or a map with each value quoted for systemd. */
export function variablesOf(reader: SpecReader, field: Field): MarkedText {
  const written = reader.written([field]);
  if (written instanceof Map) {
    const keys = [...written.keys()].map(String);
    return concatText(keys.map((key) => lineOf(reader, [field, key], key, reader.marked([field, key]))));
  }
  if (typeof written !== "string") return reader.marked([field]) ?? plainText("");
  const at = originAt(reader.spec.data, [field])?.value;
  const rendered = reader.render((renderer) => renderer.renderText(written, { at })) ?? plainText("");
  const mayBeMap = rendered.text.startsWith("{") && written.startsWith("{{");
  return (mayBeMap && tryRenderedMap(reader, field, written, at)) || rendered;
}

function resourceLines(reader: SpecReader): (MarkedText | string)[] {
  return reader.list(["resources"]).flatMap(({ text: name, path }) => {
    const before = reader.problems.length;
    const found = reader.render((renderer) => renderer.read(["service_resources", name]));
    const lines = found && tryText(found);
    if (lines) return lines.text === "" || lines.text.endsWith("\n") ? [lines] : [lines, "\n"];
    if (reader.problems.length === before) {
      const fault = `names "${name}", but service_resources.${name} is ${found ? "not text" : "not defined"}`;
      reader.refuse(path, fault, "define that variable as the lines to add, in the inventory or in a vars file");
    }
    return [];
  });
}

/** The spec's own lines come last, so that they win over a resource's. */
export const builtInEnvironment = (reader: SpecReader): MarkedText =>
  concatText([...resourceLines(reader), variablesOf(reader, "environments")]);

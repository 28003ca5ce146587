import { originAt } from "../core/data.ts";
import { concatText, type MarkedText, plainText } from "../core/secret.ts";
import { assignment, whyUnfit } from "./env-file.ts";
import { VARIABLE_NAME } from "./names.ts";
import { type SpecReader, tryText } from "./reader.ts";

// The built-in environment and secrets files. Their bytes are stable: a change here restarts every service.

type Field = "environments" | "secrets";

function fromMap(reader: SpecReader, field: Field, keys: readonly string[]): MarkedText {
  const lines = keys.map((key) => {
    const path = [field, key];
    const name = reader.checkName(path, key, VARIABLE_NAME);
    const value = reader.marked(path) ?? plainText("");
    const fault = whyUnfit(key, value.text);
    if (fault)
      reader.refuse(path, `${fault}, so systemd would not start the service`, "put the value in one of `files`");
    return name === undefined ? "" : assignment(name, value);
  });
  return concatText(lines);
}

/** A text as it renders, or a map with each value quoted for systemd. */
export function variablesOf(reader: SpecReader, field: Field): MarkedText {
  const written = reader.written([field]);
  if (written instanceof Map) return fromMap(reader, field, [...written.keys()].map(String));
  const at = originAt(reader.spec.data, [field])?.value;
  const text =
    typeof written === "string"
      ? reader.render((renderer) => renderer.renderText(written, { at }))
      : reader.marked([field]);
  return text ?? plainText("");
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

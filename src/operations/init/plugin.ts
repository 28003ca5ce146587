// specwave's entry among the `plugins` of a Pulumi.yaml that the user wrote.
import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { load } from "js-yaml";
import { messageOf, SpecwaveError } from "../../core/errors.ts";
import { displayPath, readBytes } from "../../core/files.ts";
import { installedAt } from "./write.ts";

interface Project {
  readonly plugins?: {
    readonly providers?: readonly { readonly name?: string; readonly path?: string }[] | null;
  } | null;
}

export const pluginPath = (root: string): string =>
  relative(root, join(installedAt(root) ?? join(root, "node_modules", "specwave"), "bin"));

function read(root: string, path: string): { text: string; project: Project } {
  const file = displayPath(root, path);
  const text = readBytes(path, { label: file }).toString();
  try {
    return { text, project: load(text) ?? {} };
  } catch (error) {
    throw new SpecwaveError({ at: { file }, message: messageOf(error) });
  }
}

const entryIn = ({ plugins }: Project): { readonly path?: string } | undefined =>
  plugins?.providers?.find?.((each) => each?.name === "specwave");

/** What is wrong with the entry, if anything is. */
export function pluginFault(root: string, path: string): string | undefined {
  const entry = entryIn(read(root, path).project);
  if (!entry) return "Pulumi.yaml has no `plugins` entry for specwave";
  const isThere = existsSync(resolve(root, String(entry.path), "pulumi-resource-specwave"));
  return isThere ? undefined : `the plugin is not in ${entry.path}, which Pulumi.yaml names`;
}

/** The ways to add the entry, for a file that has a list of providers, `plugins` alone, or neither. */
function edits(text: string, entry: object): string[] {
  const end = text.includes("\r\n") ? "\r\n" : "\n";
  const item = `- { name: specwave, path: ${JSON.stringify(Reflect.get(entry, "path"))} }${end}`.replace(
    /"([\w./@-]+)"/,
    "$1",
  );
  const whole = text === "" || text.endsWith("\n") ? text : text + end;
  return [
    whole.replace(
      /^( +)providers:.*\r?\n(?=(?:\s*#.*\n|\s*\n)*( *)- )/m,
      (line, _outer, indent) => line + indent + item,
    ),
    whole.replace(
      /^plugins:.*\r?\n(?=(?:\s*#.*\n|\s*\n)*( *))/m,
      (line, indent) => `${line}${indent || "  "}providers:${end}${indent || "  "}  ${item}`,
    ),
    `${whole}plugins:${end}  providers:${end}    ${item}`,
  ];
}

/** The file's text with the entry, and all else as it was. It gives nothing if the entry is there. */
export function tryAddPlugin(root: string, path: string): string | undefined {
  const { text, project } = read(root, path);
  if (entryIn(project)) return undefined;
  const entry = { name: "specwave", path: pluginPath(root) };
  const providers = [entry, ...(Array.isArray(project.plugins?.providers) ? project.plugins.providers : [])];
  const wanted = { ...project, plugins: { ...project.plugins, providers } };
  const edited = edits(text, entry).find((each) => {
    try {
      return isDeepStrictEqual(load(each), wanted);
    } catch {
      return false;
    }
  });
  if (edited !== undefined) return edited;
  throw new SpecwaveError({
    at: { file: displayPath(root, path) },
    message: "its `plugins` are written in a way that `init` cannot add to",
    hint: `add { name: specwave, path: ${entry.path} } to plugins.providers yourself`,
  });
}

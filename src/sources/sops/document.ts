// The formats that sops stores a tree in. Strings in a tree hold bytes, as in Go.
import { jsonNumber, jsonString } from "../../gotemplate/formats/json.ts";
import { type Collection, type Entry, emitYaml, isCollection, type Tree } from "../../gotemplate/formats/yaml-emit.ts";
import { FormatError } from "../../gotemplate/formats/yaml-tree.ts";
import { GoObject } from "../../gotemplate/go/values.ts";
import { readYamlDocuments } from "./yaml.ts";

export type SopsFormat = "yaml" | "json" | "dotenv" | "binary";

export interface SopsFile {
  readonly documents: readonly Collection[];
  /** What was under `sops`, as plain objects and lists. */
  readonly metadata: unknown;
}

export function parseSopsFile(bytes: string, format: SopsFormat): SopsFile {
  if (format === "dotenv") return parseDotenv(bytes);
  const documents = readYamlDocuments(bytes);
  const metadata = documents[0] && tryGet(documents[0], "sops");
  return {
    documents: documents.map(({ entries }) => ({
      kind: "map",
      entries: entries.filter((entry) => !hasKey(entry, "sops")),
    })),
    metadata: metadata === undefined ? undefined : toPlainData(metadata),
  };
}

const hasKey = (entry: Entry, key: string): boolean => "key" in entry && entry.key === key;

function tryGet({ entries }: Collection, key: string): Tree | undefined {
  const entry = entries.find((each) => hasKey(each, key));
  return entry && "value" in entry ? entry.value : undefined;
}

function toPlainData(tree: Tree): unknown {
  if (!isCollection(tree)) return tree instanceof GoObject ? tree.marshal() : tree;
  const pairs = tree.entries.flatMap((entry) =>
    "value" in entry ? [[entry.key, toPlainData(entry.value)] as const] : [],
  );
  return tree.kind === "list" ? pairs.map(([, value]) => value) : Object.fromEntries(pairs);
}

function parseDotenv(bytes: string): SopsFile {
  const entries: Entry[] = [];
  const flat: [string[], string][] = [];
  bytes.split(/\r?\n/).forEach((line, index) => {
    const [key = "", written] = line.split(/=(.*)/s);
    const value = written?.replaceAll("\\n", "\n");
    if (line.startsWith("#")) entries.push({ comment: line.slice(1) });
    else if (value === undefined && line !== "") throw new FormatError("expected NAME=value", index + 1);
    else if (key.startsWith("sops_")) flat.push([key.replace("sops_", "map_").split("__"), value ?? ""]);
    else if (value !== undefined) entries.push({ key, value });
  });
  return { documents: [{ kind: "map", entries }], metadata: flat.length > 0 ? unflatten(flat) : undefined };
}

/** In a dotenv file, `sops_age__list_0__map_enc` stands for `age[0].enc`. */
function unflatten(flat: readonly [string[], string][]): unknown {
  const steps = [...new Set(flat.flatMap(([path]) => path.slice(0, 1)))];
  if (steps.length === 0) return flat[0]?.[1];
  const under = (step: string): unknown =>
    unflatten(flat.filter(([[first]]) => first === step).map(([path, value]) => [path.slice(1), value]));
  return steps[0]?.startsWith("list_")
    ? steps.map(under)
    : Object.fromEntries(steps.map((step) => [step.slice("map_".length), under(step)]));
}

/** The text that `sops decrypt` prints. */
export function writeCleartext(documents: readonly Collection[], format: SopsFormat): string {
  if (format === "yaml") return documents.map((document) => emitYaml(document, { step: 4 })).join("---\n");
  const [document = { kind: "map", entries: [] }] = documents;
  if (format === "json") return `${writeJson(document, "\n")}\n`;
  if (format === "dotenv") return document.entries.map(dotenvLine).join("");
  const data = tryGet(document, "data");
  if (typeof data !== "string") throw new Error("it was not encrypted as binary; encrypt it with --input-type binary");
  return data;
}

function dotenvLine(entry: Entry): string {
  return "comment" in entry ? `#${entry.comment}\n` : `${entry.key}=${String(entry.value).replaceAll("\n", "\\n")}\n`;
}

function writeJson(tree: Tree, margin: string): string {
  if (typeof tree === "string") return jsonString(tree);
  if (!isCollection(tree)) return typeof tree === "number" ? jsonNumber(tree).replace("e-0", "e-") : String(tree);
  const inner = `${margin}\t`;
  const items = tree.entries.flatMap((entry) => {
    if ("comment" in entry) return [];
    return `${inner}${entry.key === undefined ? "" : `${writeJson(entry.key, inner)}: `}${writeJson(entry.value, inner)}`;
  });
  const body = items.length > 0 ? items.join(",") + margin : "";
  return tree.kind === "list" ? `[${body}]` : `{${body}}`;
}

import { concatText, joinText, type MarkedText, mapText, type Path, plainText, trimText } from "../../core/secret.ts";
import { CAPABILITY } from "./names.ts";
import { type SpecReader, tryWhole } from "./reader.ts";

// The built-in unit. Its bytes are stable: a change here restarts every service of every user.

export interface UnitFacts {
  readonly account: { readonly user: string; readonly group: string } | undefined;
  readonly environmentFiles: readonly string[];
  /** What it runs unless the spec says otherwise. */
  readonly program: string;
}

type Line = MarkedText | string;

/** No line for a value that is unset. */
function setting(name: string, value: Line | undefined): Line {
  if (value === undefined) return "";
  return typeof value === "string" ? `${name}=${value}\n` : concatText([`${name}=`, value, "\n"]);
}

const isControl = (character: string): boolean => character < " " || character === "\x7f";
const CONTROL = /\p{Cc}/u;

/** Words that systemd takes as they are. Most lines hold nothing else, and need none of the care below. */
const PLAIN_LINE = /^(?! )[\w ,.:=+@$/()-]+(?<! )$/;

/** A line break would end the setting, and let the rest of the text pass for another. */
function onOneLine(text: MarkedText): MarkedText {
  if (text.secrets.length === 0 && PLAIN_LINE.test(text.text)) return text;
  return mapText(trimText(text), (part) => part.replace(/[ \t]*(\\?\r?\n\s*|\r)/g, " ").replaceAll("%", "%%"));
}

function description(reader: SpecReader): MarkedText {
  const written = reader.marked(["description"]) ?? plainText("");
  const line = mapText(onOneLine(written), (part) => part.replace(/\p{Cc}/gu, " "));
  if (line.text === "") return plainText(reader.spec.name);
  // A final backslash would draw in the next line.
  return line.text.endsWith("\\") ? concatText([line, " "]) : line;
}

function escapeCharacter(character: string): string {
  if (character === "%" || character === "$") return character + character;
  if (character === "\\" || character === '"') return `\\${character}`;
  return isControl(character) ? `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}` : character;
}

/** One argument that systemd passes on exactly. */
function quoteArgument(word: MarkedText): MarkedText {
  if (word.secrets.length === 0 && /^[\w/.,:=+@-]+$/.test(word.text)) return word;
  return concatText(['"', mapText(word, (part) => [...part].map(escapeCharacter).join("")), '"']);
}

function exactCommand(reader: SpecReader, path: Path, count: number): MarkedText | undefined {
  const words = Array.from({ length: count }, (_, index) => reader.marked([...path, index]) ?? plainText(""));
  if (words.some(({ text }) => text.includes("\0"))) return reader.refuse(path, "holds a NUL character");
  if (/^[\w/][^\p{Cc}"'\\$]*$/u.test(words[0]?.text ?? "")) return joinText(words.map(quoteArgument), " ");
  return reader.refuse([...path, 0], "must be a program's path or name");
}

/** A quoted part, an escaped character, or any other. */
const PIECE = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\\.|./gs;

function whyNotACommand(text: string): string | undefined {
  if (text === "") return "is empty";
  if (PLAIN_LINE.test(text)) return undefined;
  for (const [piece] of text.matchAll(PIECE)) {
    if (piece === '"' || piece === "'") return "has a quote that is not closed";
    if (piece === "\\") return "ends in a backslash";
    if (/^["']/.test(piece) && /(?<!\\)[\r\n]/.test(piece)) return "has a line break inside quotes";
    if (CONTROL.test(piece.replace(/[\t\r\n]/g, ""))) return "holds a control character";
  }
  return undefined;
}

function command(reader: SpecReader, key: string): MarkedText | undefined {
  const path = ["exec", key];
  const written = reader.written(path);
  if (Array.isArray(written)) return exactCommand(reader, path, written.length);
  const line = reader.marked(path);
  const fault = line && whyNotACommand(line.text.trim());
  if (fault) return reader.refuse(path, fault, "write it as a list of arguments, which are passed exactly");
  return line && onOneLine(line);
}

function trySize(text: string): string | undefined {
  const bytes = tryWhole(text);
  if (bytes !== undefined) return bytes > 0 && Number.isSafeInteger(bytes) ? String(bytes) : undefined;
  if (/^\d+(\.\d+)?%$/.test(text)) return Number.parseFloat(text) <= 100 ? text : undefined;
  const [, count, unit] = /^(\d[\d_]*(?:\.\d+)?) ?([KMGT])(?:i?B|i)?$/i.exec(text) ?? [];
  return count && unit ? count.replaceAll("_", "") + unit.toUpperCase() : undefined;
}

function tryCount(text: string): string | undefined {
  const count = tryWhole(text);
  return count !== undefined && count >= 0 && Number.isSafeInteger(count) ? String(count) : undefined;
}

function limits(reader: SpecReader): Line[] {
  const liftAll = reader.written(["limits"]) === "unlimited";
  const limit = (key: string, wanted: string, parse: (text: string) => string | undefined): string | undefined =>
    liftAll
      ? "infinity"
      : reader.parsed(["limits", key], `${wanted} or unlimited`, (text) =>
          /^(unlimited|infinity)$/.test(text) ? "infinity" : parse(text),
        );
  const cpus = limit("allowed_cpus", "a list such as 0-3,8", (text) =>
    /^\d+(-\d+)?([ ,]+\d+(-\d+)?)*$/.test(text) ? text : undefined,
  );
  return [
    setting("MemoryMax", limit("mem", "a size such as 500M, a share such as 50%,", trySize)),
    setting("LimitNOFILE", limit("no_file", "a whole number", tryCount)),
    setting("LimitNPROC", limit("nproc", "a whole number", tryCount)),
    setting("Nice", reader.whole(["limits", "nice"], -20, 19)?.toString()),
    setting("AllowedCPUs", cpus === "infinity" ? undefined : cpus),
  ];
}

function capabilities(reader: SpecReader): Line {
  return setting(
    "AmbientCapabilities",
    reader.names(["capabilities"], CAPABILITY).join(" ").toUpperCase() || undefined,
  );
}

const identity = ({ account, environmentFiles }: UnitFacts): Line[] => [
  setting("User", account?.user),
  setting("Group", account?.group),
  ...environmentFiles.map((path) => setting("EnvironmentFile", path)),
];

/** What a spec adds to a package's unit. A command takes the place of the package's, which an empty one clears. */
export function builtInDropIn(reader: SpecReader, facts: UnitFacts): MarkedText {
  const commands = Object.entries({ ExecStart: "start", ExecReload: "reload", ExecStop: "stop" }).flatMap(
    ([name, key]) => {
      const line = command(reader, key);
      return line ? [`${name}=\n`, setting(name, line)] : [];
    },
  );
  const heading = reader.written(["description"]) ? ["[Unit]\nDescription=", description(reader), "\n\n"] : [];
  return concatText([
    ...heading,
    "[Service]\n",
    ...identity(facts),
    ...commands,
    ...limits(reader),
    capabilities(reader),
  ]);
}

export function builtInUnit(reader: SpecReader, facts: UnitFacts): MarkedText {
  const granted = capabilities(reader);
  const settings = [
    ...identity(facts),
    setting("ExecStart", command(reader, "start") ?? facts.program),
    setting("ExecReload", command(reader, "reload")),
    setting("ExecStop", command(reader, "stop")),
    "Restart=always\nRestartSec=2\n",
    ...limits(reader),
    granted,
  ];
  return concatText([
    "[Unit]\nDescription=",
    description(reader),
    "\nWants=network-online.target\nAfter=network-online.target\n\n[Service]\nType=exec\n",
    ...settings,
    "\n[Install]\nWantedBy=multi-user.target\n",
  ]);
}

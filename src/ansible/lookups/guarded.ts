// The lookups that run a command or write a file. Checks run on pull requests, so a stack has to allow each by name.
import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { causeOf, readText, rewriteFiles } from "../../core/files.ts";
import { rememberSecret } from "../../core/redact.ts";
import { fail, TemplateError } from "../../jinja/errors.ts";
import { linesOf } from "../../jinja/filters/text.ts";
import { checkListSize, LIMITS } from "../../jinja/limits.ts";
import { iterate } from "../../jinja/values/access.ts";
import { str } from "../../jinja/values/print.ts";
import { taint } from "../../jinja/values/taint.ts";
import { stripEnd } from "../../jinja/values/text.ts";
import type { Value } from "../../jinja/values/value.ts";
import { hashPassword, randomSalt } from "../filters/crypt/password-hash.ts";
import { expandUser } from "../filters/paths.ts";
import { choose, seeded } from "../filters/random.ts";
import { tryStat } from "../glob.ts";
import type { Lookup, LookupContext, LookupTable } from "../lookup.ts";
import { Options } from "../options.ts";
import { splitTerm, textTerms } from "./terms.ts";

const COMMAND_TIMEOUT_MS = 120_000;
const NO_FILE = "/dev/null";
const LOWER = "abcdefghijklmnopqrstuvwxyz";

/** The constants of Python's `string` module that `chars` can name. */
const CHARACTER_SETS = new Map(
  Object.entries({
    ascii_lowercase: LOWER,
    ascii_uppercase: LOWER.toUpperCase(),
    ascii_letters: LOWER + LOWER.toUpperCase(),
    digits: "0123456789",
    hexdigits: "0123456789abcdefABCDEF",
    octdigits: "01234567",
    punctuation: "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
    whitespace: " \t\n\r\v\f",
  }),
);

function guarded(name: string, deed: string, lookup: Lookup): Lookup {
  return (context, terms, options) => {
    if (context.allows(name)) return lookup(context, terms, options);
    // As a limit, so that errors="ignore" cannot turn it into an empty value.
    throw new TemplateError(
      `the ${name} lookup ${deed}, which is not allowed here`,
      "limit",
      `add ${name} to allow_lookups in the stack's services block (or pass --allow-lookup to \`template\`, or allowLookups to createEngine)`,
    );
  };
}

/** The command goes to the shell through its environment, as it may hold a secret. */
function outputOf({ baseDir }: LookupContext, command: Value): string {
  const { error, status, signal, stdout } = spawnSync(
    "/bin/sh",
    ["-c", 'eval "unset SPECWAVE_LOOKUP; $SPECWAVE_LOOKUP"'],
    {
      cwd: baseDir,
      env: { ...process.env, SPECWAVE_LOOKUP: str(command) },
      stdio: ["ignore", "pipe", "pipe"],
      timeout: COMMAND_TIMEOUT_MS,
      maxBuffer: LIMITS.text,
      encoding: "utf8",
    },
  );
  if (error) fail(`the command '${str(command)}' did not finish: ${causeOf(error)}`);
  return status === 0 ? stdout : fail(`the command '${str(command)}' ended with ${signal ?? `status ${status}`}`);
}

function newPassword(options: Options): string {
  const given = options.get("chars") ?? ["ascii_letters", "digits", ".,:-_"];
  // In the text form, two commas stand for a comma.
  const sets =
    typeof given === "string" ? [given.includes(",,") ? "," : "", ...given.split(",")] : iterate(given).map(str);
  const chars = [
    ...sets
      .map((set) => CHARACTER_SETS.get(set) ?? set)
      .join("")
      .replace(/["']/g, ""),
  ];
  const [length, twister] = [options.integer("length", 20), seeded(options.get("seed"))];
  checkListSize(length);
  return Array.from({ length }, () => choose(chars, twister)).join("");
}

/** The file holds the password, then the salt and ident of its hash, so that the hash stays the same too. */
function passwordAt(path: string, options: Options): string {
  const stored = path !== NO_FILE && tryStat(path) ? stripEnd(readText(path)) : undefined;
  const [, kept, keptSalt, keptIdent] =
    stored === undefined ? [] : (/^(.*?)(?: salt=(\S*)(?: ident=(\S*))?)?$/s.exec(stored) ?? []);
  const password = kept ?? newPassword(options);
  const scheme = options.text("encrypt", "");
  const salt = keptSalt || (scheme && randomSalt(scheme, seeded(null)));
  const ident = keptIdent || options.text("ident", scheme === "bcrypt" ? "2b" : "");
  const result = scheme ? hashPassword(password, scheme, { salt, ident: ident || undefined }) : password;
  const content = [password, salt && `salt=${salt}`, salt && ident && `ident=${ident}`].filter(Boolean).join(" ");
  if (path !== NO_FILE && content !== stored) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    rewriteFiles([{ path, content: `${content}\n`, mode: 0o600 }]);
  }
  rememberSecret(password);
  return result;
}

const password: Lookup = ({ baseDir }, terms, keywords) => {
  taint.raised = true;
  return textTerms(terms).map((term) => {
    const { subject, settings } = splitTerm(term, "length encrypt chars ident seed");
    return passwordAt(resolve(baseDir, expandUser(subject)), new Options([...keywords, ...settings]));
  });
};

export const GUARDED_LOOKUPS: LookupTable = {
  pipe: guarded("pipe", "runs a command", (context, terms) => terms.map((term) => stripEnd(outputOf(context, term)))),
  lines: guarded("lines", "runs a command", (context, terms) =>
    terms.flatMap((term) => linesOf(outputOf(context, term))),
  ),
  password: guarded("password", "writes a file", password),
};

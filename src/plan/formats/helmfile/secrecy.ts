// helmfile does not say which of the values that it renders were made from a secret. Where one may have been, a value
// counts as secret if it holds a known secret, or has a word that none of the project's plain files has.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { globSync } from "tinyglobby";
import { rememberSecret } from "../../../core/redact.ts";
import { isMadeFrom, saysSecret } from "../../../core/secret-names.ts";
import { documentsIn } from "../../../releases/build/printed.ts";
import { scalarsOf } from "../../../releases/build/received.ts";
import { mayBeEncrypted } from "../../../sources/open.ts";

const WORD = /[\p{L}\p{N}]+/gu;
/** A reference of vals, helmfile's library for secret stores. */
export const REFERENCE = /\b(?:secret)?ref\+\w+:\/\/[^\s"']*/g;
/** Also the start of one that a template puts together. */
const ANY_REFERENCE = /\b(secret)?ref\+/;

const calling = (names: string): RegExp =>
  new RegExp(String.raw`\{\{(?:(?!\}\}).)*?(?<![\w.$"/-])(${names})(?![\w.])`, "s");
/** The template functions whose result comes from a store or a program. */
const FETCHES = calling("fetchSecretValue|expandSecretRefs|exec|envExec");
const READS_VARIABLE = calling("env|requiredEnv|expandenv");
const QUOTED_NAME = /(?<=["`])\w+(?=\\?["`])/g;
/** A template that works out a variable's name may read any. */
const ANY_VARIABLE = /\b(env|requiredEnv)\s+[($.]|\bexpandenv\b/;

export const hasReference = (text: string): boolean => text.search(REFERENCE) >= 0;

export class Secrecy {
  private readonly known = new Set<string>();
  private readonly decrypted = new Set<string>();
  private readonly templates: readonly string[];
  private readonly files: ReadonlyMap<string, string>;
  private readonly variables: readonly string[];
  private readonly extra: string[] = [];
  private words?: ReadonlySet<string>;
  /** Some template takes a value from a store or a program. */
  readonly fetches: boolean;
  /** Some file or variable has a reference, which any template may pass on. */
  readonly hasReferences: boolean;

  /** `folders` hold the project's files. */
  constructor(private readonly folders: readonly string[]) {
    this.templates = [...this.read("**/{*.gotmpl,*.hcl,helmfile*.yaml,_*.tpl}").values()];
    this.files = this.read("**/*.{yaml,yml,json,tpl,txt}");
    // A base or a nested state file may have any name, and templates in `valuesTemplate`.
    const texts = [...this.templates, ...this.files.values()];
    this.fetches = texts.some((text) => FETCHES.test(text));
    const readers = texts.filter((text) => READS_VARIABLE.test(text) || /\benv\(/.test(text));
    const quoted = new Set(readers.flatMap((text) => text.match(QUOTED_NAME) ?? []));
    const readsAny = readers.some((text) => ANY_VARIABLE.test(text));
    const named = Object.keys(process.env).filter((name) => readsAny || quoted.has(name));
    this.variables = named.flatMap((name) => process.env[name] || []);
    this.hasReferences = [...texts, ...this.variables].some((text) => ANY_REFERENCE.test(text));
    for (const name of named.filter(saysSecret)) this.add(process.env[name] ?? "");
  }

  private read(pattern: string): Map<string, string> {
    const ignore = ["**/{node_modules,.git,.specwave,.pulumi,crds}/**", "**/templates/_*.tpl"];
    const files = this.folders.flatMap((cwd) => globSync(pattern, { cwd, ignore, dot: true, absolute: true }));
    return new Map(files.map((file) => [file, readFileSync(file, "utf8")]));
  }

  add(secret: string): void {
    if (secret === "" || /^(true|false|null)$/.test(secret)) return;
    this.known.add(secret);
    rememberSecret(secret);
  }

  addDecrypted(text: string): void {
    this.decrypted.add(text);
    for (const { scalar } of documentsIn(text).flatMap((document) => scalarsOf(document))) this.add(scalar.text);
  }

  /** Adds text that is no secret, and is in no file. */
  addPublic(text: string): void {
    this.extra.push(text);
  }

  isDecrypted = (text: string): boolean => this.decrypted.has(text);

  /** Whether a template can have had a secret to work with, without a reference of its release's own. */
  get isInReach(): boolean {
    return this.known.size > 0 || this.fetches;
  }

  /** Whether `text` holds the value of a variable that a template reads. */
  isFromEnvironment = (text: string): boolean => this.variables.some((value) => isMadeFrom(text, value));

  private publicWords(): ReadonlySet<string> {
    const { files } = this;
    const all = [...this.templates, ...files.values()];
    const references = all.flatMap((text) => text.match(REFERENCE) ?? []).join(" ");
    const isPlain = ([file, text]: [string, string]): boolean =>
      !mayBeEncrypted(text) && !references.includes(basename(file)) && !/secret|\.dec\b/i.test(basename(file));
    const texts = [...this.templates, ...[...files].filter(isPlain).map(([, text]) => text), ...this.extra];
    const variables = this.variables.filter((value) => !this.known.has(value));
    return new Set([...texts, ...variables].flatMap((text) => text.replace(REFERENCE, "").match(WORD) ?? []));
  }

  /** What a template fetched is not known to us, and a function that fails may quote its argument. */
  mayQuoteFetched(cause: string): boolean {
    return this.fetches && !/^required env var `\w+` is not set$/.test(cause) && this.isSecret(cause);
  }

  /** `hasReferences` says that the text's release takes values from a store. */
  isSecret(text: string, hasReferences = false): boolean {
    if (!hasReferences && !this.isInReach) return false;
    if ([...this.known].some((secret) => isMadeFrom(text, secret))) return true;
    this.words ??= this.publicWords();
    // Templates count and calculate, and so small a number hides nothing.
    return (text.match(WORD) ?? []).some((word) => !/^\d{1,3}$/.test(word) && !this.words?.has(word));
  }
}

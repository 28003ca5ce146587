import { type Problem, SpecwaveError } from "../core/errors.ts";
import { type MarkedText, type Span, secretText } from "../core/secret.ts";
import type { Content } from "./datasources/content.ts";
import { readDatasource } from "./datasources/read.ts";
import type { Environment } from "./environment.ts";
import { Execution } from "./execute.ts";
import { Datasources } from "./functions/datasource.ts";
import { checkFunction, gomplate } from "./functions/index.ts";
import { decode, isUtf8 } from "./go/bytes.ts";
import type { Members } from "./go/values.ts";
import { TemplateError } from "./syntax.ts";
import { Taint } from "./taint.ts";

export interface GoTemplateOptions {
  /**
   * Where the relative paths of `file.Read` and `defineDatasource` start.
   * @default process.cwd()
   */
  readonly baseDir?: string;
  /**
   * All that `.Env` and `getenv` see, and where datasources find their credentials.
   * @default process.env
   */
  readonly env?: Environment;
  /** The template's name in errors, and what `tmpl.Path` gives. */
  readonly file?: string;
}

export interface RenderOptions extends GoTemplateOptions {
  /** Whether the template's own text is secret. */
  readonly secret?: boolean;
  /** What `ds` and `include` can read by name. */
  readonly datasources?: ReadonlyMap<string, Content>;
  /** Reads what `defineDatasource` names. */
  readonly readUrl?: (url: string) => Promise<Content>;
}

export interface Rendering {
  readonly content: MarkedText;
  /** The parts that were printed from a secret. The rest is only chosen by one, at most. */
  readonly printedSecrets: readonly Span[];
  /** The other parts that were printed from the environment. */
  readonly printedEnvironment: readonly Span[];
  /** It is secret, or has read an encrypted source, so all of `content` is secret. */
  readonly isWhollySecret: boolean;
  /** Keys that it prints may come from something that is secret as one piece. */
  readonly hasSecretKeys: boolean;
}

/**
 * Renders a template. If it is secret or reads a secret source, all of its output is secret. Of a secret variable, only
 * what is printed from it is. Either way its errors quote no value.
 */
export async function renderMarked(source: string, options: RenderOptions = {}): Promise<Rendering> {
  const host = { baseDir: options.baseDir ?? process.cwd(), env: options.env ?? process.env };
  const taint = new Taint();
  const datasources = new Datasources(
    options.datasources ?? new Map(),
    options.readUrl ?? ((url) => readDatasource(url, host)),
    taint,
  );
  datasources.hasReadSecret = options.secret ?? false;
  const execution = new Execution(
    (): Members => functions,
    (name, offset) => checkFunction(functions, name, offset),
    taint,
  );
  const { functions, context } = gomplate(host, execution, datasources, options.file);
  try {
    const output = await execution.print(execution.define("", source), context);
    if (!isUtf8(output.bytes)) {
      const hint =
        "strings.Trunc and slice count bytes, and can cut a character in two; encode binary data with base64.Encode";
      throw new SpecwaveError({ at: { file: options.file ?? "template" }, message: "the output is not UTF-8", hint });
    }
    const [text, printedSecrets] = [decode(output.bytes), spansInText(output.bytes, output.secrets)];
    return {
      content: datasources.hasReadSecret ? secretText(text) : { text, secrets: printedSecrets },
      printedSecrets,
      printedEnvironment: spansInText(output.bytes, output.environment),
      isWhollySecret: datasources.hasReadSecret,
      hasSecretKeys: datasources.hasReadSecretKeys || taint.hasReadSecretVariable,
    };
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    throw new SpecwaveError(
      problemOf(error, source, options, datasources.hasReadSecret || taint.hasReadSecretVariable),
    );
  }
}

/** Offsets in bytes as offsets in characters. */
function spansInText(bytes: string, spans: readonly Span[]): Span[] {
  let [done, length] = [0, 0];
  const advance = (offset: number): number => {
    length += decode(bytes.slice(done, offset)).length;
    done = offset;
    return length;
  };
  return spans.map(([start, end]) => [advance(start), advance(end)]);
}

function problemOf(error: TemplateError, source: string, options: RenderOptions, hasReadSecret: boolean): Problem {
  const before = source.slice(0, error.offset).split("\n");
  const at = { file: options.file ?? "template", line: before.length, column: (before.at(-1)?.length ?? 0) + 1 };
  if (options.secret) return { at, message: "this template failed; it is encrypted, so no more is shown" };
  const notes = [`in: ${source.split("\n")[at.line - 1]?.trim().slice(0, 200)}`];
  if (!hasReadSecret) return { at, message: error.message, notes, hint: error.details.hint };
  const message = error.details.discreet ?? "this action failed";
  return { at, message, notes: [...notes, "the template has read a secret, so no value is shown"] };
}

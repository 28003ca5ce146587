import type { AnsibleVersion } from "../builtin.ts";
import type { TemplateError } from "../errors.ts";
import type { Library } from "../runtime/environment.ts";
import type { Execute } from "../runtime/frame.ts";
import { type Place, siteOf } from "../runtime/source.ts";
import { normalize, parse } from "../syntax/parse.ts";
import { ParseError, type Syntax } from "../syntax/settings.ts";
import type { Statement } from "../syntax/tree.ts";
import { effectsOf } from "./effects.ts";
import { Layout } from "./layout.ts";
import { compileBody } from "./statements.ts";
import type { Unit } from "./unit.ts";

/** A text compiled to closures. It knows nothing of where it stands or of any render, so all can share it. */
export interface Template extends Pick<Unit, "mutates" | "blocks" | "required"> {
  readonly text: string;
  readonly syntax: Syntax;
  /** How many lines were cut off before the text. */
  readonly firstLine: number;
  readonly layout: Layout;
  readonly selfSlot: number | undefined;
  readonly execute: Execute;
  /** The latest library that was found to hold all that is `required`. */
  suitedBy: Library | undefined;
}

const isText = ({ type }: Statement): boolean => type === "text";

function compile(text: string, syntax: Syntax, release: AnsibleVersion, firstLine: number): Template {
  const body = parse(text, syntax);
  const hasTags = body.some(({ type }) => type !== "text" && type !== "print");
  const effects = hasTags || text.includes("(") || text.includes("self") ? effectsOf(body) : undefined;
  const loadsTemplates = effects?.loadsTemplates ?? false;
  const mutates = loadsTemplates || (effects?.changed.length ?? 0) > 0;
  // The filters that write YAML show, by an anchor, whether two items are one object.
  const copiesLiterals = release === "2.20" && (mutates || text.includes("yaml"));
  const shares = !mutates && !effects?.callsComputed;
  // With two texts, the result is text however many values are printed.
  const givesText = body.findIndex(isText) < body.findLastIndex(isText);
  const unit: Unit = { release, body, mutates, shares, givesText, copiesLiterals, blocks: new Map(), required: [] };
  const layout = new Layout();
  const selfSlot = effects?.names.includes("self") ? layout.store("self") : undefined;
  layout.scan(body);
  const tag = { start: 0, end: 0 };
  const execute = compileBody(body, {
    unit,
    layout,
    tag,
    topLevel: true,
    conditional: false,
    yieldsToParent: loadsTemplates,
  });
  if (!mutates) unit.body = [];
  const { blocks, required } = unit;
  return { mutates, blocks, required, text, syntax, firstLine, layout, selfSlot, execute, suitedBy: undefined };
}

/** `place` and `firstLine` say where a syntax error is. */
export function compileTemplate(
  source: string,
  syntax: Syntax,
  release: AnsibleVersion,
  place: Place,
  firstLine = 0,
): Template {
  const text = normalize(source, syntax);
  try {
    return compile(text, syntax, release, firstLine);
  } catch (error) {
    const fault = error instanceof RangeError ? new ParseError("an expression here is too long", 0) : error;
    if (!(fault instanceof ParseError)) throw fault;
    throw locateSyntaxError(fault, text, place, firstLine);
  }
}

function locateSyntaxError(error: ParseError, text: string, place: Place, firstLine: number): TemplateError {
  const { offset } = error;
  const lineEnd = text.indexOf("\n", offset);
  const line = {
    start: Math.max(text.lastIndexOf("\n", offset - 1) + 1, offset - 80),
    end: lineEnd < 0 ? text.length : lineEnd,
  };
  const { at } = siteOf(place, text, firstLine, { start: offset, end: offset });
  error.sites.push({ at, expression: siteOf(place, text, firstLine, line).expression.trim() });
  error.secret = place.secret ?? false;
  return error;
}

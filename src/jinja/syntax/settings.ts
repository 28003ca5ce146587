import { TemplateError } from "../errors.ts";

/** How text is cut into tags. The names are Jinja2's. */
export interface Syntax {
  readonly block_start_string: string;
  readonly block_end_string: string;
  readonly variable_start_string: string;
  readonly variable_end_string: string;
  readonly comment_start_string: string;
  readonly comment_end_string: string;
  readonly line_statement_prefix: string | null;
  readonly line_comment_prefix: string | null;
  readonly trim_blocks: boolean;
  readonly lstrip_blocks: boolean;
  readonly newline_sequence: string;
  readonly keep_trailing_newline: boolean;
  /** Backslashes in the strings of a `{{ }}` stand for themselves. */
  readonly rawStrings: boolean;
  /** Jinja2's `do` extension is on. */
  readonly doTag: boolean;
}

export const DEFAULT_SYNTAX: Syntax = {
  block_start_string: "{%",
  block_end_string: "%}",
  variable_start_string: "{{",
  variable_end_string: "}}",
  comment_start_string: "{#",
  comment_end_string: "#}",
  line_statement_prefix: null,
  line_comment_prefix: null,
  trim_blocks: true,
  lstrip_blocks: false,
  newline_sequence: "\n",
  keep_trailing_newline: false,
  rawStrings: false,
  doTag: false,
};

/** Text that does not parse. Whoever knows the file turns the offset into a line. */
export class ParseError extends TemplateError {
  constructor(
    message: string,
    readonly offset: number,
    hint?: string,
  ) {
    super(message, "syntax", hint);
  }
}

/** The styles in which a scalar can be written and read back unchanged. */
export interface ScalarShape {
  readonly multiline: boolean;
  readonly plainInFlow: boolean;
  readonly plainInBlock: boolean;
  readonly singleQuoted: boolean;
  readonly block: boolean;
}

export const isBreak = (char: string | undefined): boolean => char !== undefined && /[\r\n\x85\u2028\u2029]/.test(char);

/** libyaml escapes tabs and everything beyond the basic plane. */
export function isPrintable(text: string, allowUnicode: boolean): boolean {
  return (allowUnicode ? /^[\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]*$/ : /^[\n -~]*$/).test(text);
}

const BLOCK_INDICATOR = /^(?:---|\.\.\.|[#,[\]{}&*!|>'"%@`]|[-?](?: |$))|:(?: |$)| #/;
const FLOW_INDICATOR = /[,?[\]{}:]/;

export function analyzeScalar(text: string, allowUnicode: boolean): ScalarShape {
  const multiline = isBreak(text);
  const special = !isPrintable(text, allowUnicode) || / [\n\u2028\u2029]/.test(text);
  const plainInBlock = !special && !multiline && !/^ | $/.test(text) && !BLOCK_INDICATOR.test(text);
  return {
    multiline,
    plainInBlock,
    plainInFlow: plainInBlock && text !== "" && !FLOW_INDICATOR.test(text),
    singleQuoted: !special && !/[\n\u2028\u2029] /.test(text),
    block: !special && text !== "" && !text.endsWith(" "),
  };
}

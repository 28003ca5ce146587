function unquote(piece: string): string {
  if (piece.startsWith("'")) return piece.slice(1, -1);
  if (piece.startsWith('"')) return piece.slice(1, -1).replace(/\\(["\\])/g, "$1");
  return piece.startsWith("\\") ? piece.slice(1) : piece;
}

const PIECE = /[ \t\r\n]+|'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^ \t\r\n#'"\\]+|./gs;

/**
 * Splits text into words as Python's `shlex` does; with `comments`, a `#` ends it even inside a word.
 * Gives `undefined` when a quote is never closed or the text ends in a backslash.
 */
export function trySplitWords(text: string, { comments = false } = {}): string[] | undefined {
  const words: string[] = [];
  let word: string | undefined;
  for (const [piece] of text.matchAll(PIECE)) {
    if (comments && piece === "#") break;
    if (/^['"\\]$/.test(piece)) return undefined;
    const isBlank = /^[ \t\r\n]/.test(piece);
    if (isBlank && word !== undefined) words.push(word);
    word = isBlank ? undefined : (word ?? "") + unquote(piece);
  }
  return word === undefined ? words : [...words, word];
}

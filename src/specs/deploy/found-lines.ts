// Decides how much may be shown of one line that someone wrote on a host. What is not known to be harmless is masked.
import { redact } from "../../core/redact.ts";
import { concatText, type MarkedText, plainText, secretText } from "../../core/secret.ts";
import { passwordsInUrls } from "./deployment.ts";

const NAMES_A_SECRET = /pass|pwd|secret|token|cred|bearer|salt|(auth|key|pw|pin|psk|dsn)s?(?![a-z])|authoriz/i;
const TOKEN = /(?=[A-Za-z+]*\d)(?=[\d+]*[A-Za-z])[A-Za-z\d+]{12,}|[A-Za-z\d+]{24,}/;

/** Whether nothing in the text hints at a secret. That alone never makes it public. */
export function looksPublic(text: string): boolean {
  const hasHint = NAMES_A_SECRET.test(text) || TOKEN.test(text) || passwordsInUrls(text).length > 0;
  return !hasHint && redact(text) === text;
}

/** Whether the next line may be the rest of this one, or the value of the secret that it names. */
export const continuesSecret = (line: string): boolean =>
  /\\\s*$/.test(line) || (NAMES_A_SECRET.test(line) && /[:=|>[{(]-?\s*$/.test(line));

function maskAfter(name: string | undefined, line: string): MarkedText {
  const isShown = name !== undefined && !TOKEN.test(name) && redact(name) === name;
  return isShown ? concatText([name, secretText(line.slice(name.length))]) : secretText(line);
}

/** The directives of systemd whose value is a number, a keyword or the name of a unit or an account. */
const PLAIN_DIRECTIVE =
  /^\s*(Nice|Type|User|Group|UMask|Slice|After|Before|Wants|Requires|WantedBy|PartOf|BindsTo|NoNewPrivileges|RemainAfterExit|(Limit|Memory|CPU|IO|OOM|Tasks|Restart|Timeout|StartLimit|Watchdog|Kill|Protect|Private|Allowed)[A-Za-z]*)\s*=[\w .,:%@-]*\r?$/;
/** A section's heading, or a directive that is only reset. */
const NO_VALUE = /^\s*(\[(Unit|Service|Install)\]|(Exec[A-Za-z]{4,10}|Environment(File)?)=)?\s*$/;

/** Marks a line of a unit or of a drop-in. A command and a variable are where people type secrets, so they never show. */
export function markDirective(line: string): MarkedText {
  if (NO_VALUE.test(line) || (PLAIN_DIRECTIVE.test(line) && redact(line) === line)) return plainText(line);
  return maskAfter(/^\s*(Environment="?[A-Z_][A-Z\d_]*|[A-Z][A-Za-z]*)=(?=[^=\r])/.exec(line)?.[0], line);
}

/** The start of `name = value` or `name: value`. Base64 has nothing but padding after its `=`. */
const SETTING = /^[\s-]*["']?([A-Za-z_][\w.-]*)["']?[ \t]*(=(?=[^=\r])|:(?=[\s"]))[ \t]*/;
const PLAIN_VALUE = /^(\d{1,5}[a-z]{0,3}|true|false|yes|no|on|off|none|null|trace|debug|info|warn|warning|error)$/i;
const SHORT_WORD = /^[a-z]{1,6}$/;

const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{N}]+/gu) ?? [];

/**
 * Gives the marker for a file that holds no secret and that all users can read. A value shows if the file has that
 * setting already, or if it is made of small numbers, switches and words that are in the file.
 */
export function settingMarker(known: string): (line: string) => MarkedText {
  const names = new Set(known.split("\n").flatMap((line) => SETTING.exec(line)?.[1] ?? []));
  const words = new Set(wordsOf(known));
  const isPlain = (word: string): boolean => words.has(word) || PLAIN_VALUE.test(word);
  return (line) => {
    const [start, name] = SETTING.exec(line) ?? [];
    const isHarmless =
      start && name
        ? names.has(name) || wordsOf(line.slice(start.length)).every(isPlain)
        : wordsOf(line).every((word) => isPlain(word) || SHORT_WORD.test(word));
    return isHarmless && looksPublic(line) ? plainText(line) : maskAfter(start, line);
  };
}

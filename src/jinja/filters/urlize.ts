import { builtin } from "../builtin.ts";
import { fail } from "../errors.ts";
import { callMethod } from "../methods/index.ts";
import { compileRegex } from "../regex/regex.ts";
import { iterate } from "../values/access.ts";
import { escapeHtml } from "../values/markup.ts";
import { toIndex } from "../values/numbers.ts";
import { str } from "../values/print.ts";
import { SPACE } from "../values/text.ts";
import { truthy } from "../values/value.ts";

interface LinkOptions {
  readonly attributes: string;
  readonly limit: number;
  readonly schemes: readonly string[];
}

const HOSTS = [
  String.raw`(https?://|www\.)([\w%-]+\.)*([a-z]{2,63}|xn--[\w%]{2,59})`,
  String.raw`([\w%-]{2,63}\.)+(com|net|int|edu|gov|org|info|mil)`,
  String.raw`https?://(\d{1,3}(\.\d{1,3}){3}|\[([\da-f]{0,4}:){2}([\da-f]{0,4}:?){1,6}])`,
];
const WEB_ADDRESS = String.raw`(?i)(${HOSTS.join("|")})(:\d{1,5})?([/?#]\S*)?`;
const MAIL_ADDRESS = String.raw`\S+@\w[\w.-]*\.\w+`;
const BRACKETS = [
  ["(", ")"],
  ["&lt;", "&gt;"],
  ["<", ">"],
] as const;

const fits = (pattern: string, text: string): boolean => compileRegex(pattern).matchesWhole(text);
const countOf = (part: string, text: string): number => text.split(part).length - 1;

function link(word: string, { attributes, limit, schemes }: LinkOptions): string {
  if (fits(WEB_ADDRESS, word)) {
    const chars = [...word];
    const label = chars.length > limit ? `${chars.slice(0, limit).join("")}...` : word;
    return `<a href="${/^https?:\/\//.test(word) ? "" : "https://"}${word}"${attributes}>${label}</a>`;
  }
  const mailbox = word.replace(/^mailto:/, "");
  if ((mailbox !== word || !/^www\.|^@|:/.test(word)) && fits(MAIL_ADDRESS, mailbox)) {
    return `<a href="mailto:${mailbox}">${mailbox}</a>`;
  }
  const hasScheme = schemes.some((scheme) => word !== scheme && word.startsWith(scheme));
  return hasScheme ? `<a href="${word}"${attributes}>${word}</a>` : word;
}

/** Punctuation around a word stays outside the link, but for a bracket that closes one inside it. */
function linkInside(word: string, options: LinkOptions): string {
  const head = /^(?:[(<]|&lt;)*/.exec(word)?.[0] ?? "";
  let tail = /(?:[)>.,]|&gt;)*$/.exec(word.slice(head.length))?.[0] ?? "";
  let middle = word.slice(head.length, word.length - tail.length);
  for (const [open, close] of BRACKETS) {
    const opened = countOf(open, middle);
    if (opened <= countOf(close, middle)) continue;
    for (let left = opened; left > 0 && tail.includes(close); left--) {
      const end = tail.indexOf(close) + close.length;
      middle += tail.slice(0, end);
      tail = tail.slice(end);
    }
  }
  return head + link(middle, options) + tail;
}

export const urlize = builtin(
  "trim_url_limit?, nofollow?, target?, rel?, extra_schemes?",
  (_, input, limit = null, nofollow = false, target = null, rel = null, extraSchemes = null) => {
    const schemes = iterate(extraSchemes ?? []).map(str);
    const bad = schemes.find((scheme) => !fits(String.raw`[\w.+-]{2,}:/{0,2}`, scheme));
    if (bad !== undefined) fail(`'${bad}' is not a valid URI scheme prefix`);
    const relations = new Set(iterate(callMethod(rel ?? "", "split"))).add("noopener");
    if (truthy(nofollow)) relations.add("nofollow");
    const relation = ` rel="${escapeHtml([...relations].sort().join(" ")).text}"`;
    const attributes = truthy(target) ? `${relation} target="${escapeHtml(target).text}"` : relation;
    const options = { attributes, schemes, limit: limit === null ? Number.POSITIVE_INFINITY : toIndex(limit) };
    return escapeHtml(input).text.replace(new RegExp(`[^${SPACE}]+`, "g"), (word) => linkInside(word, options));
  },
  { markup: true },
);

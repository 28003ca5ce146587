import type { AnsibleVersion } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { Range } from "../../jinja/values/collections.ts";
import { parseInteger } from "../../jinja/values/numbers.ts";
import { percentFormat } from "../../jinja/values/percent.ts";
import { str } from "../../jinja/values/print.ts";
import type { Value } from "../../jinja/values/value.ts";
import type { Lookup } from "../lookup.ts";
import { Options } from "../options.ts";
import { splitTerm, textTerms } from "./terms.ts";

const NUMBER = "(?:0x)?[\\da-f]+";
const SHORT_FORM = new RegExp(
  `^(?:(?<start>${NUMBER})-)?(?<end>${NUMBER})(?:/(?<stride>${NUMBER}))?(?::(?<format>.+))?$`,
  "i",
);

function settingsOf(term: string): [string, string][] {
  const short = SHORT_FORM.exec(term)?.groups;
  if (short) return Object.entries(short).filter(([, text]) => text !== undefined);
  const { subject, settings } = splitTerm(term, "start end count stride format");
  return subject === "" ? settings : fail(`cannot read the sequence '${term}'`, "write start=1 end=5, or 1-5");
}

function generate(options: Options, release: AnsibleVersion): Value[] {
  const number = (name: string): bigint | undefined => {
    const given = options.get(name);
    if (given === null) return undefined;
    return parseInteger(str(given), release === "2.16" ? 0 : 10) ?? fail(`${name} must be a whole number`);
  };
  const [start = 1n, stride = 1n, count, givenEnd] = ["start", "stride", "count", "end"].map(number);
  const format = options.text("format", "%d");
  if ((count === undefined) === (givenEnd === undefined)) fail("a sequence needs either count or end");
  if (format.split("%").length !== 2) fail("a sequence's format needs exactly one %");
  if (count === 0n || stride === 0n) return [];
  const end = givenEnd ?? start + (count ?? 0n) * stride - 1n;
  if (stride > 0n ? end < start : end > start) fail("the stride leads away from the end");
  const numbers = new Range(start, end + (stride > 0n ? 1n : -1n), stride).iterate();
  return numbers.map((each) => percentFormat(format, each));
}

/** 2.16 ignores keyword arguments. */
export const sequence: Lookup = ({ release }, terms, keywords) => {
  const shared = release === "2.16" ? [] : [...keywords];
  const settings = terms.length === 0 && shared.length > 0 ? [[]] : textTerms(terms).map(settingsOf);
  return settings.flatMap((own) => generate(new Options([...shared, ...own]), release));
};

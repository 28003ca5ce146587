import { posix } from "node:path";
import { type Origin, type Problem, throwIfAny } from "../../core/errors.ts";
import type { MarkedText } from "../../core/secret.ts";
import { describeUrl } from "../../gotemplate/datasources/address.ts";

/** A store or a values source, as a release lists it. */
export interface SourceRef {
  /** A path from the project root, or a datasource URL. */
  readonly src: string;
  /** The text of values that were written in place. `src` then only names them. */
  readonly inline?: MarkedText;
  readonly name?: string;
  readonly optional?: boolean;
  readonly at: Origin;
}

export type NamedSource = SourceRef & { readonly list: "stores" | "values"; readonly name: string };

/** Gives each source its name, which is its path in the plan folder: inside the folder, and taken by no other. */
export function nameSources(release: string, list: NamedSource["list"], refs: readonly SourceRef[]): NamedSource[] {
  const named = refs.map((ref, index) => ({
    ...ref,
    list,
    name: ref.name ? posix.normalize(ref.name) : defaultName(ref.src, index),
  }));
  const problems: Problem[] = [];
  named.forEach(({ name, at }, index) => {
    const clash = named.slice(0, index).find((earlier) => overlap(earlier.name, name));
    if (!staysInside(name)) {
      const message = `${release}: the name ${JSON.stringify(name)} is not a file inside ${list}/`;
      problems.push({ at, message, hint: 'use a relative path without "..", such as "base.yml"' });
    } else if (clash) {
      const message = `${release}: the names "${clash.name}" and "${name}" collide in ${list}/`;
      problems.push({ at, message, hint: "give one of them another `name`" });
    }
  });
  throwIfAny(problems);
  return named;
}

function defaultName(src: string, index: number): string {
  const [address = ""] = describeUrl(src).split(/[?#]/);
  const base = address.slice(address.lastIndexOf("/") + 1).replace(/(\.tmpl)?(\.tpl)?(\.sops)?$/, "");
  return `${String(index).padStart(2, "0")}-${base.replace(/[^\w.-]/gu, "_") || "values"}`;
}

function staysInside(name: string): boolean {
  return !/[\\\p{Cc}]/u.test(name) && name.split("/").every((part) => !["", ".", ".."].includes(part));
}

/** Letter case is ignored, as some file systems ignore it. */
function overlap(one: string, other: string): boolean {
  const [a, b] = [`${one.toLowerCase()}/`, `${other.toLowerCase()}/`];
  return a.startsWith(b) || b.startsWith(a);
}

// Charts from git: `git+https://host/repo//path/to/chart#ref`, as a values source names a file.
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf, type Origin, SpecwaveError } from "../core/errors.ts";
import { redact } from "../core/redact.ts";
import { scratchPath } from "../core/scratch.ts";
import { parseAddress } from "../gotemplate/datasources/address.ts";
import { checkOutGit } from "../gotemplate/datasources/git.ts";
import type { Memo } from "../gotemplate/datasources/read.ts";
import { vendorChart } from "../helm/charts/vendor.ts";

export interface GitChart {
  /** The address, with the ref. */
  readonly url: string;
  /** The same without the user of an HTTP address, which may be a token. Messages and the lock have this one. */
  readonly label: string;
  readonly at: Origin;
}

/** `version` names the ref, unless the address does. */
export function tryGitChart(
  { name = "", version }: { name?: string; version?: string } = {},
  at: Origin,
): GitChart | undefined {
  if (!/^git(\+(file|https?|ssh))?:\/\//.test(name)) return undefined;
  const refuse = (message: string, hint: string): never => {
    throw new SpecwaveError({ at, message, hint });
  };
  if (/^[^/]*\/\/[^/]*:[^/]*@/.test(name))
    refuse("a chart's address cannot hold a password", "set GIT_HTTP_PASSWORD or GIT_HTTP_TOKEN");
  if (name.includes("?"))
    refuse("a chart's address in git takes no query", "write git+https://host/repo//path/to/chart#ref");
  if (version && name.includes("#")) refuse("this chart has both a #ref and a version", "keep one");
  const url = version ? `${name}#${version}` : name;
  return { url, label: url.replace(/^(git\+https?:\/\/)[^/]*@/, "$1"), at };
}

/** With a `commit`, that takes the place of the ref. It gives the path of a copy in the project. */
export function fetchGitChart(
  root: string,
  { url, label, at }: GitChart,
  memo: Memo,
  commit?: string,
): Promise<{ path: string; commit: string }> {
  return memo.once(`chart ${url} ${commit}`, async () => {
    const checkout = scratchPath("-checkout");
    mkdirSync(checkout);
    try {
      const address = { ...parseAddress(url), ...(commit && { fragment: commit }) };
      const found = await checkOutGit(address, { baseDir: root, env: process.env }, memo, checkout);
      return {
        commit: found.commit,
        path: await vendorChart(root, { checkout, path: join(checkout, found.path), label, at }),
      };
    } catch (error) {
      if (error instanceof SpecwaveError) throw error;
      throw new SpecwaveError({ at, message: `cannot get the chart ${label}: ${redact(messageOf(error))}` });
    } finally {
      rmSync(checkout, { recursive: true, force: true });
    }
  });
}

import { fail } from "./define.ts";
import type { ModuleHost } from "./host.ts";

export interface Account {
  readonly name: string;
  readonly uid: number;
  readonly gid: number;
  readonly comment: string;
  readonly home: string;
  readonly shell: string;
}

/** The fields of an entry of passwd, group or shadow. */
export async function findEntry(host: ModuleHost, database: string, key: string): Promise<string[] | undefined> {
  if (key === "") fail("a name is empty");
  const { rc, stdout } = await host.run(["getent", "--", database, key]);
  return rc === 0 ? stdout.split("\n")[0]?.split(":") : undefined;
}

export async function findAccount(host: ModuleHost, user: string): Promise<Account | undefined> {
  const [name, , uid, gid, comment = "", home = "", shell = ""] = (await findEntry(host, "passwd", user)) ?? [];
  return name === undefined ? undefined : { name, uid: Number(uid), gid: Number(gid), comment, home, shell };
}

/** A flag with its value for each value that is set, and the flag alone for `true`. */
export const flagsFor = (options: Readonly<Record<string, string | number | boolean | undefined>>): string[] =>
  Object.entries(options).flatMap(([flag, value]) =>
    value === undefined || value === false ? [] : value === true ? [flag] : [flag, String(value)],
  );

/** Settings over those of login.defs. */
export const overrides = (settings: Readonly<Record<string, string | number | undefined>>): string[] =>
  Object.entries(settings).flatMap(([name, value]) => (value === undefined ? [] : ["-K", `${name}=${value}`]));

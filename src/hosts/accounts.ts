import { report, type Script, sh } from "./script.ts";

export interface Account {
  readonly user: string;
  readonly group: string;
}

/** One lookup finds all accounts. Only if one is missing is each looked up by itself. */
export function reportAccounts(accounts: readonly Account[]): Script {
  if (accounts.length === 0) return sh`true`;
  const exist = (some: readonly Account[]): Script =>
    sh`getent -- passwd ${some.map(({ user }) => user)} >/dev/null &&
      getent -- group ${some.map(({ group }) => group)} >/dev/null`;
  return sh`if ! { ${exist(accounts)}; }; then
      ${accounts.map((account) => sh`${exist([account])} || { ${report(keyOf(account), sh`true`)}; }`)}
    fi`;
}

const keyOf = ({ user, group }: Account): string => `no-account:${encodeURIComponent(`${user}:${group}`)}`;

export const hasAccountIn = (answers: ReadonlyMap<string, Buffer>, account: Account): boolean =>
  !answers.has(keyOf(account));

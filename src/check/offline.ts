import { loadConfig } from "../ansible/config.ts";
import { openKeyring } from "../ansible/vault/keyring.ts";
import type { PasswordOptions } from "../ansible/vault/passwords.ts";
import { SpecwaveError } from "../core/errors.ts";
import { type OpenStack, openStack } from "../plan/build.ts";
import { type LoadOptions, loadStack } from "../plan/load.ts";
import type { Target } from "../plan/target.ts";
import type { OpenServices } from "../specs/build/open.ts";

export interface OfflineOptions extends PasswordOptions {
  readonly extraVars?: readonly string[];
}

export type StackOpener = (target: Target) => Promise<OpenStack>;

/** Opens a project's stacks to look at them, with one set of vault passwords for all. */
export async function offlineOpener(
  root: string,
  options: OfflineOptions,
  loading?: LoadOptions,
): Promise<StackOpener> {
  const cwd = process.cwd();
  const keyring = await openKeyring(loadConfig(root), { ...options, cwd });
  return async (target) =>
    openStack(await loadStack(target, loading), { keyring, extraVars: options.extraVars, cwd, offline: true });
}

export function requireServices({ services, stack }: OpenStack): OpenServices {
  if (services) return services;
  const hint = "this command is about the variables and specs of services";
  throw new SpecwaveError({ at: { file: stack.target.file }, message: "this stack has no services block", hint });
}

import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { causeOf } from "../../core/files.ts";
import type { Environment } from "../../gotemplate/environment.ts";
import { type KeyGroup, keyGroupsOf, type Metadata } from "./metadata.ts";
import { combineShares } from "./shamir.ts";

export interface AgeIdentities {
  readonly identities: readonly string[];
  /** There are also identities that only the `sops` program can use: from a command, a plugin or an encrypted file. */
  readonly hasOthers: boolean;
  /** Why a key file could not be read. It matters only if no other key opens the file. */
  readonly unreadable: readonly string[];
}

function defaultKeyFile(env: Environment): string {
  const inHome = process.platform === "darwin" ? "Library/Application Support" : ".config";
  return join(env.XDG_CONFIG_HOME || join(env.HOME ?? homedir(), inHome), "sops", "age", "keys.txt");
}

/** From where sops looks: `SOPS_AGE_KEY`, `SOPS_AGE_KEY_FILE` and `sops/age/keys.txt` in the user's config folder. */
export function findAgeIdentities(env: Environment): AgeIdentities {
  const texts = [env.SOPS_AGE_KEY ?? ""];
  const unreadable: string[] = [];
  for (const path of [env.SOPS_AGE_KEY_FILE ?? "", ...[defaultKeyFile(env)].filter(existsSync)].filter(Boolean)) {
    try {
      texts.push(readFileSync(path, "utf8"));
    } catch (error) {
      const isKey = path.includes("AGE-SECRET-KEY");
      unreadable.push(isKey ? "SOPS_AGE_KEY_FILE holds a key, not a path" : `cannot read ${path}: ${causeOf(error)}`);
    }
  }
  const text = texts.join("\n").replace(/^\s*#.*/gm, "");
  return {
    identities: text.match(/AGE-SECRET-KEY-[A-Z\d-]+/g) ?? [],
    hasOthers: Boolean(env.SOPS_AGE_KEY_CMD) || /AGE-PLUGIN-|AGE ENCRYPTED FILE|age-encryption\.org/.test(text),
    unreadable,
  };
}

async function tryOpenGroup({ age }: KeyGroup, identities: readonly string[]): Promise<Uint8Array | undefined> {
  const { armor, Decrypter } = await import("age-encryption");
  for (const { enc } of age ?? []) {
    for (const identity of identities) {
      try {
        const decrypter = new Decrypter();
        decrypter.addIdentity(identity);
        return await decrypter.decrypt(armor.decode(enc));
      } catch {
        // This identity is not the recipient's, or is mistyped; another may fit.
      }
    }
  }
  return undefined;
}

/** How many key groups must be opened. */
export function thresholdOf(metadata: Metadata): number {
  const { length } = keyGroupsOf(metadata);
  return length === 1 ? 1 : metadata.shamir_threshold || length;
}

/** The key that a file's values are encrypted with. */
export async function tryOpenDataKey(
  metadata: Metadata,
  identities: readonly string[],
): Promise<Uint8Array | undefined> {
  const groups = keyGroupsOf(metadata);
  const opened = await Promise.all(groups.map((group) => tryOpenGroup(group, identities)));
  const shares = opened.filter((share) => share !== undefined);
  if (shares.length < thresholdOf(metadata)) return undefined;
  return groups.length === 1 ? shares[0] : combineShares(shares);
}

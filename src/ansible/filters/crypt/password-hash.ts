import { createRequire } from "node:module";
import { builtin } from "../../../jinja/builtin.ts";
import { fail } from "../../../jinja/errors.ts";
import { needText } from "../../../jinja/filters/arguments.ts";
import { needInteger } from "../../../jinja/filters/numbers.ts";
import { overLimit } from "../../../jinja/limits.ts";
import { str } from "../../../jinja/values/print.ts";
import { truthy, type Value } from "../../../jinja/values/value.ts";
import { choose, seeded } from "../random.ts";
import type { Twister } from "../twister.ts";
import { md5Crypt, shaCrypt } from "./unix.ts";

export interface HashSettings {
  readonly salt: string;
  readonly rounds?: number;
  readonly ident?: string;
}

interface Scheme {
  readonly saltLength: number;
  readonly hash: (password: string, settings: HashSettings) => string;
}

const SALT_CHARS = [..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789./"];
const MAX_PASSWORD_BYTES = 4096;
const MAX_SHA_ROUNDS = 10_000_000;
const MAX_BCRYPT_COST = 18;

function checkRounds(rounds: number, least: number, most: number): number {
  if (rounds > most) overLimit("too many rounds", most);
  return rounds < least ? fail(`rounds must be at least ${least}`) : rounds;
}

function md5Scheme(magic: string): Scheme {
  return { saltLength: 8, hash: (password, { salt }) => md5Crypt(Buffer.from(password), salt, magic) };
}

function shaScheme(algorithm: "sha256" | "sha512", usualRounds: number): Scheme {
  const hash: Scheme["hash"] = (password, { salt, rounds = usualRounds }) =>
    shaCrypt(algorithm, Buffer.from(password), salt, checkRounds(rounds, 1000, MAX_SHA_ROUNDS));
  return { saltLength: 16, hash };
}

function bcrypt(password: string, { salt, rounds = 12, ident = "2b" }: HashSettings): string {
  if (salt.length !== 22) fail("a bcrypt salt has 22 characters");
  if (!/^2[aby]$/.test(ident)) fail("ident must be 2a, 2b or 2y");
  const library: typeof import("bcryptjs") = createRequire(import.meta.url)("bcryptjs");
  const cost = String(checkRounds(rounds, 4, MAX_BCRYPT_COST)).padStart(2, "0");
  return library.hashSync(password, `$${ident}$${cost}$${salt}`);
}

const SCHEMES = new Map<string, Scheme>([
  ["md5_crypt", md5Scheme("$1$")],
  ["apr_md5_crypt", md5Scheme("$apr1$")],
  ["sha256_crypt", shaScheme("sha256", 535_000)],
  ["sha512_crypt", shaScheme("sha512", 656_000)],
  ["bcrypt", { saltLength: 22, hash: bcrypt }],
]);
const SHORT_NAMES = new Map(
  Object.entries({ md5: "md5_crypt", sha256: "sha256_crypt", sha512: "sha512_crypt", blowfish: "bcrypt" }),
);

function schemeNamed(name: string): Scheme {
  const known = [...SHORT_NAMES.keys(), ...SCHEMES.keys()].join(", ");
  return (
    SCHEMES.get(SHORT_NAMES.get(name) ?? name) ??
    fail(`the hash type '${name}' is not supported`, `use one of ${known}`)
  );
}

export function randomSalt(schemeName: string, twister: Twister, length = schemeNamed(schemeName).saltLength): string {
  return Array.from({ length }, () => choose(SALT_CHARS, twister)).join("");
}

/** A hash takes about a second, and each host of a group often asks for the same one. */
const hashes = new Map<string, string>();

export function hashPassword(password: string, schemeName: string, settings: HashSettings): string {
  const scheme = schemeNamed(schemeName);
  if (/[^A-Za-z\d./]/.test(settings.salt)) fail("a salt may hold only letters, digits, . and /");
  if (settings.salt.length > scheme.saltLength) fail(`this salt may have at most ${scheme.saltLength} characters`);
  if (password.includes("\0") || Buffer.byteLength(password) > MAX_PASSWORD_BYTES)
    fail("the password is too long, or holds a NUL");
  const key = JSON.stringify([password, schemeName, settings]);
  const hash = hashes.get(key) ?? scheme.hash(password, settings);
  hashes.set(key, hash);
  return hash;
}

const optionalCount = (value: Value, what: string): number | undefined =>
  truthy(value) ? Number(needInteger(value, what)) : undefined;

export const passwordHash = builtin(
  "hashtype?, salt?, salt_size?, rounds?, ident?",
  (_, password, hashType = "sha512", salt = null, saltSize = null, rounds = null, ident = null) => {
    const scheme = needText(hashType, "the hash type");
    const saltLength = Math.min(optionalCount(saltSize, "salt_size") ?? schemeNamed(scheme).saltLength, 64);
    return hashPassword(needText(password, "the password"), scheme, {
      salt: truthy(salt) ? str(salt) : randomSalt(scheme, seeded(null), saltLength),
      rounds: optionalCount(rounds, "rounds"),
      ident: truthy(ident) ? str(ident) : undefined,
    });
  },
);

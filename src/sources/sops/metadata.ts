import * as z from "zod/mini";

const ageKeys = z.nullish(z.array(z.object({ recipient: z.string(), enc: z.string() })));

/** Other kinds of key (`pgp`, `kms`, `hc_vault` and so on) are further lists beside `age`. */
const keyGroup = z.looseObject({ age: ageKeys });

const metadataSchema = z.extend(keyGroup, {
  key_groups: z.nullish(z.array(keyGroup)),
  shamir_threshold: z.optional(z.coerce.number()),
  lastmodified: z.string(),
  mac: z.string(),
  mac_only_encrypted: z.optional(z.union([z.boolean(), z.stringbool()])),
  unencrypted_suffix: z.optional(z.string()),
  encrypted_suffix: z.optional(z.string()),
  unencrypted_regex: z.optional(z.string()),
  encrypted_regex: z.optional(z.string()),
  unencrypted_comment_regex: z.optional(z.string()),
  encrypted_comment_regex: z.optional(z.string()),
});

export type Metadata = z.output<typeof metadataSchema>;
export type KeyGroup = z.output<typeof keyGroup>;

export function parseMetadata(data: unknown): Metadata {
  if (data === undefined)
    throw new Error("it has no sops metadata; encrypt it with `sops encrypt`, or drop .sops from its name");
  const { data: metadata, error } = metadataSchema.safeParse(data);
  if (!metadata) throw new Error(`its sops metadata is damaged, at "${error.issues[0]?.path.join(".")}"`);
  return metadata;
}

export const keyGroupsOf = (metadata: Metadata): readonly KeyGroup[] =>
  metadata.key_groups?.length ? metadata.key_groups : [metadata];

/** Whether a group has a key that is not a plain age key, and so needs the `sops` program. */
export function hasOtherKeys({ age, key_groups: _, ...rest }: KeyGroup): boolean {
  const foreign = age?.some(({ recipient }) => !/^age1(pq1)?[^1]+$/.test(recipient));
  return foreign || Object.values(rest).some((value) => Array.isArray(value) && value.length > 0);
}

/** Whether sops encrypts the value at `path`, which has `comments` above it or above one of its parents. */
export type EncryptionRule = (path: readonly string[], comments: readonly string[]) => boolean;

export async function encryptionRuleOf(metadata: Metadata): Promise<EncryptionRule> {
  const { unencrypted_regex, encrypted_regex, unencrypted_comment_regex, encrypted_comment_regex } = metadata;
  const pattern = unencrypted_regex || encrypted_regex || unencrypted_comment_regex || encrypted_comment_regex;
  if (!pattern) {
    const suffix = metadata.encrypted_suffix || metadata.unencrypted_suffix || "_unencrypted";
    return (path) => path.some((key) => key.endsWith(suffix)) === Boolean(metadata.encrypted_suffix);
  }
  const { RE2JS } = await import("re2js");
  const compiled = RE2JS.compile(pattern);
  const onKeys = unencrypted_regex || encrypted_regex;
  const selects = Boolean(encrypted_regex || encrypted_comment_regex);
  return (path, comments) => (onKeys ? path : comments).some((text) => compiled.matcher(text).find()) === selects;
}

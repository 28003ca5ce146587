import { type BuiltinTable, builtin } from "../../jinja/builtin.ts";
import { fail } from "../../jinja/errors.ts";
import { needText } from "../../jinja/filters/arguments.ts";
import { Sealed, unseal } from "../../jinja/values/cell.ts";
import { taint } from "../../jinja/values/taint.ts";
import { truthy, type Value } from "../../jinja/values/value.ts";
import { encryptVault, isVault, parseEnvelope, tryDecrypt } from "../vault/cipher.ts";

function encrypt(text: string, password: string, salt: Value, label: string, wrap: boolean): string {
  // The object that Ansible makes is broken: 2.20 prints the password for it.
  if (wrap) fail("wrap_object=true is not supported", "write `!vault |` in the template, and indent the text below it");
  return encryptVault(text, password, label, salt === null ? undefined : Buffer.from(needText(salt, "the salt")));
}

/** Text that is not a vault passes through. */
function decrypt(input: Value, password: string): string {
  const text = (input instanceof Sealed && input.about.ciphertext) || needText(unseal(input));
  if (!isVault(text)) return text;
  const plain =
    tryDecrypt(parseEnvelope(text), Buffer.from(password)) ?? fail("the password does not decrypt this vault");
  taint.raised = true;
  return plain.toString();
}

export const VAULT_FILTERS: BuiltinTable = {
  vault: builtin(
    "secret, salt?, vault_id?, wrap_object?",
    (_, input, secret, salt = null, label = "filter_default", wrap = false) =>
      encrypt(needText(input), needText(secret, "the secret"), salt, needText(label, "vault_id"), truthy(wrap)),
  ),
  unvault: builtin("secret, vault_id?", (_, input, secret) => decrypt(input, needText(unseal(secret), "the secret")), {
    sealed: true,
  }),
};

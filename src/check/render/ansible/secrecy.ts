import { concatText, type MarkedText, plainText } from "../../../core/secret.ts";
import { hideValues } from "../../../specs/env-file.ts";
import { linesOf, settingOf } from "../lines.ts";

/**
 * Marks the secrets in Ansible's text, which does not say what came from a vault. Our own render of the same thing
 * says it for the lines that it has too. Where it says nothing, a value is hidden if it could be secret at all.
 */
export function markLike(text: string, ours: MarkedText | undefined, hasSecrets: boolean): MarkedText {
  if (ours?.text === text) return ours;
  if (ours ? ours.secrets.length === 0 : !hasSecrets) return plainText(text);
  const known = ours ? linesOf(ours) : [];
  const byText = new Map(known.map((line) => [line.text, line]));
  const isOpen = (setting: string | undefined): boolean => {
    const alike = known.filter((line) => setting !== undefined && settingOf(line.text) === setting);
    return alike.length > 0 && alike.every(({ secrets }) => secrets.length === 0);
  };
  return concatText(
    linesOf(plainText(text)).map(
      (line) => byText.get(line.text) ?? (isOpen(settingOf(line.text)) ? line : hideValues(line)),
    ),
  );
}

import { concatText, type MarkedText, plainText } from "../../../core/secret.ts";
import { hideValues } from "../../../specs/build/env-file.ts";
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
  const settings = new Set(known.map((line) => settingOf(line.text)));
  const hidden = new Set(known.filter(({ secrets }) => secrets.length > 0).map((line) => settingOf(line.text)));
  const isOpen = (setting: string | undefined): boolean =>
    setting !== undefined && settings.has(setting) && !hidden.has(setting);
  return concatText(
    linesOf(plainText(text)).map(
      (line) => byText.get(line.text) ?? (isOpen(settingOf(line.text)) ? line : hideValues(line)),
    ),
  );
}

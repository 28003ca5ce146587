import { type GoTemplateOptions, renderMarked } from "./render.ts";

export { SpecwaveError } from "../core/errors.ts";
export type { GoTemplateOptions };

/**
 * Renders a Go template as nelmwave does: `[[ ]]` delimiters, gomplate's functions, and a missing key is an error.
 * @example await renderGoTemplate('replicas: [[ getenv "REPLICAS" "2" ]]', { env: { REPLICAS: "5" } })
 */
export async function renderGoTemplate(text: string, options: GoTemplateOptions = {}): Promise<string> {
  return (await renderMarked(text, options)).content.text;
}

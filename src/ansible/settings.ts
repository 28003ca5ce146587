import { SpecwaveError } from "../core/errors.ts";
import type { AnsibleVersion } from "../jinja/builtin.ts";
import type { AnsibleConfig } from "./config.ts";
import type { EngineOptions } from "./engine.ts";

/** What ansible.cfg says about templates, as options of an engine. A setting that would change bytes is not ignored. */
export function engineSettings(
  config: AnsibleConfig,
  release: AnsibleVersion,
): Pick<EngineOptions, "ansibleManaged" | "doTag"> {
  if (release === "2.16" && config.getBoolean("defaults", "jinja2_native", "ANSIBLE_JINJA2_NATIVE")) {
    throw new SpecwaveError({
      message: "ansible.cfg or the environment turns on jinja2_native, which is not supported under 2.16",
      hint: 'choose the release "2.20", whose templates always keep their types',
    });
  }
  const extensions = config.get("defaults", "jinja2_extensions", "ANSIBLE_JINJA2_EXTENSIONS") ?? "";
  return { ansibleManaged: config.ansibleManaged, doTag: /\bjinja2\.ext\.do\b/.test(extensions) };
}

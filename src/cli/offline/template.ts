import { resolve } from "node:path";
import { createEngine } from "../../ansible/engine.ts";
import { engineSettings } from "../../ansible/settings.ts";
import type { TemplateFlags } from "../commands/template.ts";
import { oneHost, openAnsible } from "./ansible.ts";

export async function runTemplate(options: TemplateFlags, [file = ""]: readonly string[]): Promise<number> {
  const { config, keyring, extraVars, playbookDir, openInventory } = await openAnsible(options);
  const inventory = options.host !== undefined || options.inventory.length > 0 ? await openInventory() : undefined;
  const host = inventory && options.host !== undefined ? oneHost(inventory, options.host) : undefined;
  const engine = createEngine({
    ansible: options.ansible,
    baseDir: playbookDir,
    inventory,
    decrypt: keyring.decrypt,
    allowLookups: options.allowLookup,
    ...engineSettings(config, options.ansible),
  });
  const scope = engine.scope({ host, layers: [extraVars], notes: host === undefined ? [] : [`for host ${host}`] });
  process.stdout.write(scope.renderFile(resolve(file)).text);
  return 0;
}

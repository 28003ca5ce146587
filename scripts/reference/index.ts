import { cliReference } from "./commands.ts";
import { specReference, stackReference } from "./fields.ts";
import { moduleReference } from "./modules.ts";
import { jsonSchemas } from "./schemas.ts";
import { configTypes } from "./types.ts";

/** Every file that is made from the schemas and the commands, by path. */
export async function generatedFiles(): Promise<Record<string, string>> {
  return {
    ...jsonSchemas(),
    "src/model/config.ts": configTypes(),
    "docs/reference/stack.md": stackReference(),
    "docs/reference/spec.md": specReference(),
    "docs/reference/modules.md": moduleReference(),
    "docs/reference/cli.md": await cliReference(),
  };
}

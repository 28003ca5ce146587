import { cliReference } from "./commands.ts";
import { specReference, stackReference } from "./fields.ts";
import { jsonSchemas } from "./schemas.ts";

/** Every file that is made from the schemas and the commands, by path. */
export async function generatedFiles(): Promise<Record<string, string>> {
  return {
    ...jsonSchemas(),
    "docs/reference/stack.md": stackReference(),
    "docs/reference/spec.md": specReference(),
    "docs/reference/cli.md": await cliReference(),
  };
}

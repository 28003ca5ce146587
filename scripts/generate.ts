// `npm run generate`: writes the JSON Schemas and the reference pages. A test fails when they are stale.
import { join } from "node:path";
import { writeAtomically } from "../src/core/files.ts";
import { packageRoot } from "../src/core/install.ts";
import { generatedFiles } from "./reference/index.ts";

for (const [path, text] of Object.entries(await generatedFiles())) writeAtomically(join(packageRoot(), path), text);

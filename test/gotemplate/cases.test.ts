import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { renderGoTemplate, SpecwaveError } from "../../src/gotemplate/index.ts";
import { readCases } from "../support/jsonl.ts";
import { tempProject } from "../support/project.ts";

const empty = tempProject();

for (const file of ["cases", "doubtful"]) {
  describe(`renders as gomplate does: ${file}.jsonl`, () => {
    for (const { id, template, env, files, expect } of readCases(`gotemplate/${file}.jsonl`)) {
      test(id, async () => {
        const options = { baseDir: files ? tempProject(files) : empty, env: { TZ: "UTC", ...env } };
        const rendering = renderGoTemplate(template, options);
        if (/\b(cue|toCUE)\b/.test(template)) await assert.rejects(rendering, /specwave has no CUE/);
        else if (expect.error) await assert.rejects(rendering, SpecwaveError);
        else assert.equal(await rendering, expect.output);
      });
    }
  });
}

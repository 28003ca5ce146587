import assert from "node:assert/strict";
import { createEngine, loadInventory, maskText, parseYaml, RenderError } from "../../../src/ansible/index.ts";
import { tempProject } from "../../support/project.ts";

export const RELEASES = ["2.16", "2.20"];

/** A scope over the text of a vars file. A `!vault` value "decrypts" to itself in upper case. */
export function scopeOf(vars, { ansible = "2.20", files = {}, decrypted = [], ...options } = {}) {
  const decrypt = (ciphertext) => {
    decrypted.push(ciphertext);
    return ciphertext.toUpperCase();
  };
  const engine = createEngine({ ansible, baseDir: tempProject(files), decrypt, ...options });
  return engine.scope({ layers: [parseYaml(vars, { file: "vars.yml" }) ?? new Map()] });
}

export const masked = (template, vars, options) => maskText(scopeOf(vars, options).renderText(template), () => "***");

/** The error that a render must end in. */
export function failure(run) {
  try {
    run();
  } catch (error) {
    assert.ok(error instanceof RenderError && !error.cause, error.cause ?? error);
    return error;
  }
  return assert.fail("it rendered");
}

/** An engine over a project whose inventory is `hosts.yml`. */
export async function engineWith(files, options = {}) {
  const root = tempProject(files);
  return createEngine({ baseDir: root, inventory: await loadInventory({ root, sources: ["hosts.yml"] }), ...options });
}

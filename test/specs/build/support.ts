import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { encryptVault } from "../../../src/ansible/vault/cipher.ts";
import { SpecwaveError } from "../../../src/core/errors.ts";
import { buildPlan } from "../../../src/plan/build.ts";
import { loadStack } from "../../../src/plan/load.ts";
import { findTarget } from "../../../src/plan/target.ts";
import { tempProject } from "../../support/project.ts";

export const PASSWORD = "throwaway";

/** An inline vault value, to follow a key's colon. */
export const vault = (text) => `!vault ${JSON.stringify(encryptVault(text, Buffer.from(PASSWORD), "default"))}`;

/** A stack file with more settings in its `services` block. */
export const stackWith = (settings = "") =>
  `services:\n  inventory: inventory\n  specs: specs/*.yml\n${settings.replace(/^(?=.)/gm, "  ")}\n`;

/** A spec file for the group `web`. Its fields start at line 3. */
export const spec = (fields = "") => `service:\n  group: web\n${fields.replace(/^(?=.)/gm, "  ")}\n`;

/** A project with the stack `prod`, web1 and web2 in `web`, and mon1 in `monitoring`. An undefined file is left out. */
export function project(files) {
  const all = {
    "stacks/prod.yml": stackWith(),
    "inventory/hosts": "[web]\nweb1\nweb2\n[monitoring]\nmon1\n",
    "ansible.cfg": "[defaults]\nvault_password_file = .password\n",
    ".password": PASSWORD,
    ...files,
  };
  return tempProject(Object.fromEntries(Object.entries(all).filter(([, content]) => content !== undefined)));
}

export const planOf = async (files, options?) => buildPlan(await loadStack(findTarget({}, project(files))), options);

/** What the service `api`, with these fields, puts on web1. */
export async function hostOf(fields, files = {}) {
  const { units } = await planOf({ "specs/api.yml": spec(fields), ...files });
  return units.find(({ id }) => id === "api").hosts[0];
}

export const fileOf = (host, name) => host.files.find(({ role, path }) => role === name || path === name);
export const textOf = (host, name) => fileOf(host, name)?.content.text;

/** The message with which a build is refused. */
export async function refusalOf(building) {
  const error = await building.then(
    () => assert.fail("it was not refused"),
    (caught) => caught,
  );
  assert.ok(error instanceof SpecwaveError, error.stack);
  return error.message;
}

/** Every file under a folder, by its path. */
export function readTree(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(names.sort().map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}

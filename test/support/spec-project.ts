import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { buildPlan } from "../../src/plan/build.ts";
import { loadStack } from "../../src/plan/load.ts";
import { findTarget } from "../../src/plan/target.ts";
import { tempProject, writeFiles } from "./project.ts";
import { Deployed } from "./services.ts";

/** A program that tells its version through the variable `V` of its process. */
export const program = (version) => `#!/bin/sh\nV=${version} exec sleep infinity\n`;

/** Packs files, all executable and inside one top folder, as `path`. Its ending chooses the format. */
export function pack(path, files) {
  const tree = tempProject();
  writeFiles(join(tree, "top"), files);
  for (const name of Object.keys(files)) chmodSync(join(tree, "top", name), 0o755);
  mkdirSync(join(path, ".."), { recursive: true });
  if (path.endsWith(".zip")) execFileSync("zip", ["-qr", path, "top"], { cwd: tree });
  else execFileSync("tar", ["-caf", path, "top"], { cwd: tree });
}

/** A service that is built from a real spec, in a project of its own whose group `web` has these hosts. */
export class FromSpec extends Deployed {
  constructor(name, hosts, inventory = "") {
    super(`shop/prod/service:${name}`);
    this.name = name;
    this.root = tempProject({
      "stacks/prod.yml": "services: { inventory: hosts.ini, specs: spec.yml }\n",
      "hosts.ini": `[web]\n${hosts.map(({ inventoryLine }) => `${inventoryLine}\n`).join("")}${inventory}`,
    });
  }

  write = (files) => writeFiles(this.root, files);

  /** Unless it has an artifact, a schedule or a package's unit, it only sleeps. */
  async plan({ deploy, ...fields } = {}) {
    const sleeps = !fields.artifact && fields.unit !== "packaged" && { exec: { start: "/bin/sleep infinity" } };
    const probe = { stable: 0, ...(deploy?.probe && { tries: 1 }), ...deploy?.probe };
    const service = { name: this.name, group: "web", ...sleeps, ...fields, deploy: { ...deploy, probe } };
    this.write({ "spec.yml": JSON.stringify({ service }) });
    return (await buildPlan(await loadStack(findTarget({}, this.root)))).units[0];
  }

  ship = async (fields, options) => this.up(await this.plan(fields), options);

  /** The change that a diff would show. */
  async diff(fields) {
    const lifecycle = this.lifecycle();
    const desired = this.record && { ...this.record, snapshot: this.view };
    const prepared = await lifecycle.prepare(this.address, await this.plan(fields), desired);
    return lifecycle.findChange(this.address, prepared, this.record);
  }

  /** The steps that the last call began, without those that every rollout has. */
  get steps() {
    const begun = this.last.events.filter(
      ({ step, outcome }) => outcome === "started" && !/^(record|user|commit|stable)$/.test(step),
    );
    return begun.map(({ step }) => step).join(" ");
  }
}

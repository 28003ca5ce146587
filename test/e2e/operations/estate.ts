import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { findTool } from "../../../scripts/tools/find.ts";
import { exec } from "../../../src/core/exec.ts";
import { writeFiles } from "../../support/project.ts";
import { Project } from "../deploy/project.ts";

/** A project whose stack has the service `api` on the group `web`. */
export class Estate extends Project {
  constructor(hosts, env = {}) {
    super(undefined);
    Object.assign(this.env, { USER: "tester", SUDO_USER: "", GITHUB_ACTOR: "", GITLAB_USER_LOGIN: "" }, env);
    this.stack({ services: { inventory: "hosts.ini", specs: "specs/*.yml" } });
    this.inventory(hosts);
  }

  inventory(hosts) {
    writeFiles(this.dir, { "hosts.ini": `[web]\n${hosts.map((host) => `${host.inventoryLine}\n`).join("")}` });
    return this;
  }

  service(fields, name = "api") {
    const service = { name, group: "web", exec: { start: "/bin/sleep infinity" }, ...fields };
    writeFiles(this.dir, { [`specs/${name}.yml`]: JSON.stringify({ service }) });
    return this;
  }
}

/** A rollout that waits on its host until /tmp/open is there, having made /tmp/waiting. */
export const GATE = "touch /tmp/waiting; until [ -e /tmp/open ]; do sleep 0.2; done; rm /tmp/waiting";

export async function json(project, line) {
  return JSON.parse(project.plain((await project.ok(`${line.trim()} --json`)).stdout));
}

/** The samples of a metrics file that promtool accepts, by series. */
export async function readMetrics(file) {
  const input = readFileSync(file, "utf8");
  const { code, stdout, stderr } = await exec(findTool("promtool"), ["check", "metrics"], { input });
  assert.equal(code, 0, stdout + stderr + input);
  const samples = [...input.matchAll(/^specwave_(.*) (\S+)$/gm)];
  return new Map(samples.map(([, series, value]) => [series, Number(value)]));
}

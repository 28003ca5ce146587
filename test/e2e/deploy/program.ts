import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { writeFiles } from "../../support/project.ts";
import { addPulumiProgram } from "../../support/pulumi.ts";
import { Project } from "./project.ts";

/** `Made` is a resource of the user's own, whose `value` is unknown until it is created or updated. */
const HEAD = `import * as pulumi from "@pulumi/pulumi";
import { defineStack, secret } from "specwave";
import { Cluster, Platform, Release, Service, Task } from "specwave/pulumi";
class Made extends pulumi.dynamic.Resource {
  constructor(name, given) {
    const provider = {
      create: async ({ given }) => ({ id: "1", outs: { given, value: given } }),
      update: async (_id, _old, { given }) => ({ outs: { given, value: given } }),
    };
    super(provider, name, { given, value: undefined });
  }
}
const chart = { name: "./chart" };
`;

/** The line of index.ts on which a program's own text starts. */
export const FIRST_LINE = HEAD.split("\n").length;

/** A project with a Pulumi program of its own, and the stack `dev`. */
export class Program extends Project {
  static async create(cluster, body, files = {}) {
    const program = new Program(cluster, files);
    addPulumiProgram(program.dir, "", "index.ts");
    await program.write(body).bare("stack init");
    return program;
  }

  write(body) {
    writeFiles(this.dir, { "index.ts": HEAD + body.replaceAll("@NS", `@${this.namespace}`) });
    return this;
  }

  /** Runs bare `pulumi`, which must succeed. */
  async bare(line, env) {
    const result = await this.pulumi(line, env);
    assert.equal(result.code, 0, result.text);
    return result;
  }

  async bareFails(line, pattern) {
    const result = await this.pulumi(line);
    assert.notEqual(result.code, 0, result.text);
    assert.match(result.text, pattern);
    assert.doesNotMatch(result.text, /error serializing|^\s+at .*:\d+:\d+/m);
    return result;
  }

  /** Helm's records by name, without the Secrets that a chart itself makes. */
  async revisions() {
    return (await super.revisions()).filter((name) => /\.v\d+$/.test(name)).sort();
  }

  async outputs(flags = "--show-secrets") {
    return JSON.parse(this.plain((await this.bare(`stack output --json ${flags}`)).stdout));
  }
}

/** What `hosts` needs to reach a test host. */
export function accessTo({ address, port, keyFile, knownHostsFile }) {
  const [privateKey, hostKey] = [keyFile, knownHostsFile].map((file) => readFileSync(file, "utf8").trim());
  return { address, port, user: "root", privateKey, hostKey };
}

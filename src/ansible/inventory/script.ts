import { availableParallelism } from "node:os";
import type { Data, DataMap } from "../../core/data.ts";
import { SpecwaveError } from "../../core/errors.ts";
import { exec } from "../../core/exec.ts";
import { readBytes } from "../../core/files.ts";
import { parseJson } from "../../core/yaml/load.ts";
import type { AnsibleConfig } from "../config.ts";
import { asVariables } from "../data-file.ts";
import type { Host, HostTree } from "./tree.ts";

const TIMEOUT_MS = 10 * 60 * 1000;

interface Script {
  readonly path: string;
  readonly file: string;
  readonly config: AnsibleConfig;
  readonly release: "2.16" | "2.20";
}

/** Adds what an executable inventory prints to `tree`. */
export async function readScriptInventory(tree: HostTree, script: Script): Promise<void> {
  // A saved plan records the script among its sources.
  readBytes(script.path, { label: script.file });
  const listing = await run(script, ["--list"]);
  const hosts = new Set<Host>();
  for (const [name, body] of listing) {
    if (name === "_meta") continue;
    for (const host of addGroup(tree, String(name), body, script.file)) hosts.add(host);
  }

  const meta = listing.get("_meta");
  const listed = meta instanceof Map ? (meta.get("hostvars") ?? null) : null;
  if (meta !== undefined && listed === null && script.release !== "2.16") {
    throw new SpecwaveError({
      at: { file: script.file },
      message: 'the "_meta" that the script prints has no "hostvars"',
    });
  }
  const hostvars = listed === null ? await askEachHost(script, [...hosts]) : asVariables(listed, { file: script.file });
  for (const host of hosts)
    tree.setHostVariables(host, asVariables(hostvars.get(host.name) ?? null, { file: script.file }));
}

async function run({ path, file, config }: Script, args: readonly string[]): Promise<DataMap> {
  const command = [file, ...args].join(" ");
  const { code, stdout, stderr } = await exec(path, args, { cwd: config.root, env: config.env, timeoutMs: TIMEOUT_MS });
  if (code !== 0) {
    const ending = code === null ? "was stopped" : `ended with status ${code}`;
    const notes = stderr.split("\n").filter(Boolean).slice(-5);
    throw new SpecwaveError({ at: { file }, message: `the inventory script ${ending}`, notes, hint: `run ${command}` });
  }
  const output = stdout.trim() === "" ? null : parseJson(stdout, { file: `output of ${command}` });
  if (output instanceof Map) return output;
  if (output === null && args[0] === "--host") return new Map();
  throw new SpecwaveError({
    at: { file },
    message: "the inventory script printed no JSON object",
    hint: `run ${command}`,
  });
}

async function askEachHost(script: Script, hosts: readonly Host[]): Promise<DataMap> {
  const hostvars: DataMap = new Map();
  const queue = hosts.values();
  const work = async (): Promise<void> => {
    for (const { name } of queue) hostvars.set(name, await run(script, ["--host", name]));
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  return hostvars;
}

/** A group is a list of hosts, or a mapping. One without the usual keys is a host of that name, with its variables. */
function sectionsOf(name: string, body: Data): { hosts?: Data; vars?: Data; children?: Data } {
  if (!(body instanceof Map)) return { hosts: body };
  if (!["hosts", "vars", "children"].some((key) => body.has(key))) return { hosts: [name], vars: body };
  return { hosts: body.get("hosts"), vars: body.get("vars"), children: body.get("children") };
}

function addGroup(tree: HostTree, name: string, body: Data, file: string): Host[] {
  const at = { file };
  const { hosts = [], vars = new Map(), children = [] } = sectionsOf(name, body);
  const invalid = (what: string): SpecwaveError =>
    new SpecwaveError({ at, message: `in the group "${name}", ${what}` });
  const childNames = children instanceof Map ? [...children.keys()] : children;
  if (!isNameList(hosts)) throw invalid("hosts must be a list of names");
  if (!isNameList(childNames)) throw invalid("children must be a list of names");
  if (!(vars instanceof Map)) throw invalid("vars must be a mapping");

  const group = tree.addGroup(name);
  tree.setGroupVariables(group, vars);
  for (const child of childNames) tree.addChild(group, tree.addGroup(child), at);
  return hosts.map((host) => tree.addHost(host, group, undefined, at));
}

function isNameList(data: Data): data is string[] {
  return Array.isArray(data) && data.every((item) => typeof item === "string" && item !== "");
}

// Says, for each role of an Ansible repository, what takes its place.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { globSync } from "tinyglobby";
import { printable } from "../../core/terminal.ts";
import { stem } from "./inventories.ts";
import { withoutAliases } from "./links.ts";

const STARTS_A_UNIT = /^[\s-]*(ansible\.\w+\.)?(systemd|systemd_service|service):/m;
const NOT_ITS_OWN = ["**/{node_modules,collections,ansible_collections,molecule,test,tests,.*}/**"];

function adviceOn(root: string, role: string, specs: readonly string[]): string {
  const name = basename(role);
  const find = (pattern: string): string[] =>
    globSync(pattern, { cwd: join(root, role) })
      .map((file) => `${role}/${file}`)
      .sort();
  const read = (file: string): string => readFileSync(join(root, file), "utf8");
  const spec = specs.find((file) => stem(file) === name);
  if (!spec && !find("{tasks,handlers}/**/*.{yml,yaml}").some((file) => STARTS_A_UNIT.test(read(file))))
    return `starts no service: run its playbook with \`specwave play\`, or list it in a spec's \`deploy.roles\``;
  const [unit] = find("templates/**/*.service{,.j2}");
  const steps = [
    spec
      ? `has the spec ${spec}: once \`specwave diff\` shows no change, take it out of your playbooks`
      : `starts a service: write specs/${name}.yml`,
    ...(unit && !spec ? [`with \`templates: { unit: ${unit} }\``] : []),
    ...find("defaults/main{,/*}.{yml,yaml}").map(
      (file) => `and add \`{ src: ${file}, precedence: defaults }\` to the stack's \`vars\``,
    ),
  ];
  return steps.join(", ");
}

export function adviseOnRoles(root: string, specs: readonly string[]): string[] {
  const tasks = globSync("**/roles/{*,*/*}/tasks/main.{yml,yaml}", { cwd: root, ignore: NOT_ITS_OWN, deep: 7 });
  const roles = [...new Set(withoutAliases(root, tasks).map((file) => file.replace(/\/tasks\/[^/]+$/, "")))].sort();
  return roles.map((role) => printable(`${role} ${adviceOn(root, role, specs)}.`));
}

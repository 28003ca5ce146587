// Makes sure that a release has the programs that its units start, while the old version still serves.
import { posix } from "node:path";
import { printable } from "../../core/terminal.ts";
import { linkOf, pathOf } from "../../hosts/releases.ts";
import { parseReport, report, type Script, sh } from "../../hosts/script.ts";
import { nameOf } from "./artifact.ts";
import type { HostTarget } from "./converge.ts";
import type { Deployment } from "./deployment.ts";
import { tryHomeOf } from "./record.ts";

interface Program {
  /** Relative to the release. */
  readonly path: string;
  /** Its user is neither the release's owner nor in its group. */
  readonly isUnprivileged: boolean;
}

/** A path that systemd would first expand or unquote is left to systemd. */
export function programsOf(deployment: Deployment): Program[] {
  const home = tryHomeOf(deployment);
  if (!home) return [];
  const prefix = `${linkOf(home)}/`;
  const programs = deployment.files.flatMap(({ role, content: { text } }): Program | [] => {
    const path = role === "unit" ? /^ExecStart=([\w/.+@-]+)(?=\s|$)/m.exec(text)?.[1] : undefined;
    if (!path?.startsWith(prefix) || path.includes("/../")) return [];
    const isUnprivileged = /^User=./m.test(text) && !/^(User|Group)=(root|0)$/m.test(text);
    return { path: path.slice(prefix.length), isUnprivileged };
  });
  return [...new Map(programs.map((program) => [program.path, program])).values()];
}

/** Whether something runs before the start that could still make the program, such as a virtualenv. */
const mayBuild = ({ roles, beforeRestart, files }: Deployment): boolean =>
  roles.length > 0 ||
  beforeRestart !== undefined ||
  files.some(({ role, content }) => role === "unit" && /^ExecStartPre=/m.test(content.text));

/** A link may lead to a program that a package is yet to bring, so only a plain file is judged. */
function reportProgram(folder: string, { path }: Program): Script {
  const file = `${folder}/${path}`;
  const way = path.split("/").map((_, index, steps) => [folder, ...steps.slice(0, index + 1)].join("/"));
  return sh`if [ -L ${file} ]; then true
    elif [ -f ${file} ]; then
      ${report("head", sh`head -c 262 ${file}`)}
      ${report("closed", sh`find ${way} -maxdepth 0 ! -perm -001`)}
      [ -x ${file} ] || { ${report("plain", sh`true`)}; }
    else ${report("elsewhere", sh`find ${folder} -type f -name ${posix.basename(path)} -printf '%P\n' -quit`)}
    fi`;
}

/** gzip, xz, bzip2, zstd, zip, or "ustar" in a header. */
const PACKED = /^(1f8b|fd377a585a00|425a68|28b52ffd|504b0304|.{514}7573746172)/;

function tryFaultOf(
  answers: ReadonlyMap<string, Buffer>,
  { path, isUnprivileged }: Program,
): [fault: string, hint: string] | undefined {
  const elsewhere = answers.get("elsewhere")?.toString().trim();
  const head = answers.get("head") ?? Buffer.alloc(0);
  if (elsewhere !== undefined) {
    const other = elsewhere && `it has ${printable(elsewhere)}: `;
    return [`has no ${path}`, `${other}set \`artifact.strip\` or \`exec.start\` to match`];
  }
  if (PACKED.test(head.toString("hex")))
    return [
      `has an archive or a compressed file as ${path}`,
      "only a name that ends as in .tar.gz or .zip is unpacked",
    ];
  if (/^\s*</.test(head.toString())) return [`has a web page as ${path}`, "download the program itself"];
  if (answers.has("plain")) return [`has ${path} with no execute bit`, "run `chmod +x` on it before it is packed"];
  if (isUnprivileged && answers.get("closed")?.length)
    return [`lets only root run ${path}`, "run `chmod -R a+rX` on its files before they are packed"];
  return undefined;
}

export async function requirePrograms(target: HostTarget): Promise<HostTarget> {
  const { host, deployment, found } = target;
  const release = found.artifact?.release;
  if (!release || !deployment.artifact || mayBuild(deployment)) return target;
  for (const program of programsOf(deployment)) {
    const answers = parseReport(await host.run("look at its artifact", reportProgram(pathOf(release), program)));
    const [fault, hint] = tryFaultOf(answers, program) ?? [];
    if (fault)
      throw host.error(`the artifact ${nameOf(deployment.artifact)} ${fault}, which its unit starts`, { hint });
  }
  return target;
}

// Puts a revision's artifact and blobs on a host, beside what runs there. Nothing that the service uses is changed.

import { createReadStream, existsSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import type { Readable } from "node:stream";
import { codeOf } from "../../core/errors.ts";
import { causeOf } from "../../core/files.ts";
import { rememberSecretsOf } from "../../core/redact.ts";
import { maskText } from "../../core/secret.ts";
import { excerpt } from "../../hosts/host.ts";
import { checkPackageFile } from "../../hosts/package-files.ts";
import { carryRelease, homeIn, linkOf, reportHome, unpackRelease } from "../../hosts/releases.ts";
import { parseReport, report, type Script, sh } from "../../hosts/script.ts";
import { checkCalendar } from "../../hosts/timers.ts";
import { type Fetch, fetchChecked, fromInput, fromPath, fromUrl, withScratch } from "../../hosts/transfer.ts";
import { blobInPlan } from "../../model/service.ts";
import { copiesOf, nameOf, packagePath } from "./artifact.ts";
import { change, type HostTarget } from "./converge.ts";
import { NOTHING } from "./deployment.ts";
import { inspect } from "./inspect.ts";
import { programsOf, requirePrograms } from "./programs.ts";
import { blobsFolder, claimed, makeFolder, tryHomeOf } from "./record.ts";
import { lockService, type ServiceHost } from "./service-host.ts";

type Transfer = () => Promise<unknown>;

async function upload(host: ServiceHost, what: string, path: string, script: Script): Promise<void> {
  const lines: string[] = [];
  const input = (): Readable => createReadStream(path, { highWaterMark: 1 << 18 });
  const code = await host
    .stream(sh`${[lockService(host.service), script]}`, { input, onLine: (line) => lines.push(line) })
    .catch((error: unknown) => {
      throw codeOf(error) ? host.error(`cannot read ${what}: ${causeOf(error)}`) : error;
    });
  if (code !== 0) throw host.error(`cannot take ${what}`, { notes: excerpt(lines.join("\n")) });
}

/** Gets bytes that the host lacks from where the stack has them. `receive` gives the script that puts them in place. */
function fromSource(host: ServiceHost, what: string, sha256: string, receive: (fetch: Fetch) => Script): Transfer {
  const source = host.sources[sha256];
  if (!source) {
    const hint = "deploy that version with `specwave up`; `artifact.keep` says how many versions a host keeps";
    throw host.error(`it no longer has ${what} whole`, { hint });
  }
  if ("url" in source) {
    rememberSecretsOf(source.url);
    return () => change(host, `take ${maskText(source.url)}`, receive(fromUrl(source.url.text)));
  }
  const { root, planDir } = host.context;
  const saved = planDir && join(planDir, blobInPlan(sha256));
  const path = saved && existsSync(saved) ? saved : resolve(root, source.file);
  return () => upload(host, source.file, path, receive(fromInput));
}

function storeBlob({ service }: ServiceHost, path: string, sha256: string, fetch: Fetch): Script {
  const scratch = `${blobsFolder(service)}/.draft`;
  const draft = `${scratch}/${posix.basename(path)}`;
  const script = sh`${fetchChecked(fetch, draft, sha256)}
    ${posix.extname(path) !== "" && checkPackageFile(draft)}
    sync -- ${draft}
    mv -f -T -- ${draft} ${path}`;
  return sh`${[makeFolder(service), withScratch(scratch, script)]}`;
}

async function artifactTransfers({ host, deployment, found }: HostTarget): Promise<Transfer[]> {
  const { artifact } = deployment;
  const home = tryHomeOf(deployment);
  if (home && found.artifact?.home?.isBlocked)
    throw host.error(`${linkOf(home)} is in the way, as it is not a link`, { hint: "move it somewhere else" });
  if (!artifact || found.artifact?.isStaged) return [];
  const [what, { sha256 }] = [`the artifact ${nameOf(artifact)}`, artifact];
  if (!home)
    return [
      fromSource(host, what, sha256, (fetch) => storeBlob(host, packagePath(host.service, artifact), sha256, fetch)),
    ];
  // The service may have the same release under another name.
  for (const other of found.record?.homes?.filter((each) => each !== home) ?? []) {
    const answers = parseReport(await host.run("look at its releases", reportHome(other, sha256)));
    const copy = copiesOf(homeIn(answers, other), artifact).find(({ changed }) => !changed);
    if (copy) return [() => change(host, `copy ${what}`, carryRelease(copy, home, "copy"))];
  }
  const programs = [artifact.name, ...programsOf(deployment).map(({ path }) => path)];
  return [fromSource(host, what, sha256, (fetch) => unpackRelease(artifact, home, fetch, programs))];
}

/** The host keeps a copy of each blob for a rollback, and of each file that a blob takes over for a restore. */
async function blobTransfers({ host, deployment, found }: HostTarget): Promise<Transfer[]> {
  const files = deployment.files.flatMap(({ path, blob }) => (blob ? { path, sha256: blob.sha256 } : []));
  if (files.length === 0) return [];
  const folder = blobsFolder(host.service);
  const listing = await host.run("list its blobs", report("blobs", sh`ls ${folder} 2>/dev/null || true`));
  const stored = new Set(String(parseReport(listing).get("blobs")).split("\n"));
  const ours = claimed("file", found.record?.claims ?? []);
  const present = files.flatMap(({ path, sha256: wanted }) => {
    const sha256 = found.files.get(path)?.blob?.sha256;
    return sha256 && (sha256 === wanted || !ours.includes(path)) ? { path, sha256 } : [];
  });
  const transfers = new Map<string, Transfer>();
  for (const file of [...present, ...files]) {
    const { path, sha256 } = file;
    if (stored.has(sha256) || transfers.has(sha256)) continue;
    const receive = (fetch: Fetch): Script => storeBlob(host, `${folder}/${sha256}`, sha256, fetch);
    const copy: Transfer = () => change(host, `keep a copy of ${path}`, receive(fromPath(path)));
    transfers.set(sha256, present.includes(file) ? copy : fromSource(host, `that version of ${path}`, sha256, receive));
  }
  return [...transfers.values()];
}

/** What staging would do. It throws if the host lacks bytes that nothing can give it. */
export async function findTransfers(target: HostTarget): Promise<Transfer[]> {
  return [...(await artifactTransfers(target)), ...(await blobTransfers(target))];
}

/** Gives the target as it is once the host has all that the revision needs. */
export async function stage(target: HostTarget): Promise<HostTarget> {
  const { host, deployment, found } = target;
  const { artifact, job } = deployment;
  if (job) await host.run(`use the calendar "${job.calendar}"`, checkCalendar(job.calendar));
  const transfers = await findTransfers(target);
  if (transfers.length === 0) return requirePrograms(target);
  return host.step("artifact", async () => {
    for (const transfer of transfers) await transfer();
    const staged = await inspect(host, { ...NOTHING, artifact });
    return requirePrograms({ ...target, found: { ...found, artifact: staged.artifact } });
  });
}

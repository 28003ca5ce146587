// What a host has of a deployment's artifact.
import { posix } from "node:path";
import { printable } from "../../core/terminal.ts";
import { type PackageFile, packageFileIn, reportPackageFile } from "../../hosts/package-files.ts";
import { type Home, homeIn, layoutOf, linkOf, pathOf, type Release, reportHome } from "../../hosts/releases.ts";
import { type Script, sh } from "../../hosts/script.ts";
import { type Artifact, homeOf, isPackage } from "../../model/service.ts";
import { blobsFolder } from "./record.ts";

export interface FoundArtifact {
  /** The host has its bytes, whole. */
  readonly isStaged: boolean;
  /** Why it is not what the service runs from, in a word and in a sentence. Unset when it is. */
  readonly fault?: readonly [word: string, text: string];
  readonly home?: Home;
  /** The best copy in `home`, which may be a damaged one. */
  readonly release?: Release;
}

export const packagePath = (service: string, { sha256, kind }: Artifact): string =>
  `${blobsFolder(service)}/${sha256}.${kind}`;

export const nameOf = ({ version, sha256 }: Pick<Artifact, "version" | "sha256">): string =>
  version ?? sha256.slice(0, 12);

export function reportArtifact(service: string, artifact: Artifact | undefined): Script {
  if (!artifact) return sh`true`;
  return isPackage(artifact)
    ? reportPackageFile(packagePath(service, artifact))
    : reportHome(homeOf(artifact.name), artifact.sha256);
}

const MISSING = ["missing", "its artifact is missing"] as const;

function foundPackage(file: PackageFile | undefined): FoundArtifact {
  if (!file) return { isStaged: false, fault: MISSING };
  const { name, version, installed, isInstalled } = file;
  if (isInstalled) return { isStaged: true };
  const other = installed === version ? "another build" : installed;
  return {
    isStaged: true,
    fault: [other ? `${other} is installed` : "missing", `the package ${name} is ${other ?? "missing"}`],
  };
}

export const copiesOf = ({ releases }: Home, artifact: Artifact): Release[] =>
  releases.filter(({ sha256, layout }) => sha256 === artifact.sha256 && layout === layoutOf(artifact));

/** A link may be relative, as Ansible and people often make it. */
export const isLinked = ({ link }: Home, release: Release): boolean =>
  link !== undefined && posix.resolve(release.home, link) === pathOf(release);

function foundRelease(home: Home, artifact: Artifact): FoundArtifact {
  const copies = copiesOf(home, artifact);
  const linked = copies.find((copy) => isLinked(home, copy));
  const release = [linked, ...copies].find((copy) => copy && !copy.changed) ?? linked ?? copies[0];
  const found = { home, release, isStaged: release !== undefined && !release.changed };
  const link = linkOf(homeOf(artifact.name));
  if (linked?.changed) return { ...found, fault: ["edited", `${link}/${printable(linked.changed)} was changed`] };
  if (linked) return found;
  if (!release) return { ...found, fault: MISSING };
  return { ...found, fault: ["not linked", `${link} ${home.link === undefined ? "is missing" : "leads elsewhere"}`] };
}

export function artifactIn(answers: ReadonlyMap<string, Buffer>, service: string, artifact: Artifact): FoundArtifact {
  if (isPackage(artifact)) return foundPackage(packageFileIn(answers, packagePath(service, artifact)));
  return foundRelease(homeIn(answers, homeOf(artifact.name)), artifact);
}

// Unpacked artifacts, side by side in `<home>/releases`, and the link `<home>/current` that names one of them.
// Beside each lies its seal, which lists its files. A folder with no seal is someone else's, and is never touched.
import type { Artifact } from "../model/service.ts";
import { report, type Script, sh } from "./script.ts";
import { type Fetch, fetchChecked, withScratch } from "./transfer.ts";

export interface Release {
  readonly home: string;
  /** The artifact's SHA-256, with a number after it where that name was taken. */
  readonly folder: string;
  readonly sha256: string;
  /** How the artifact was unpacked. */
  readonly layout: string;
  /** One of its files that was changed or deleted since. */
  readonly changed?: string;
}

export interface Home {
  readonly releases: readonly Release[];
  /** Where `current` leads. */
  readonly link?: string;
  /** `current` is there, and is no link. */
  readonly isBlocked: boolean;
}

type Place = Pick<Release, "home" | "folder">;

export const linkOf = (home: string): string => `${home}/current`;
export const pathOf = ({ home, folder }: Place): string => `${home}/releases/${folder}`;
const sealOf = ({ home, folder }: Place): string => `${home}/releases/.${folder}.seal`;
const scratchOf = (home: string): string => `${home}/releases/.draft`;

export const layoutOf = ({ kind, name, strip }: Artifact): string =>
  kind === "file" ? `file ${name}` : `${kind} ${strip}`;

/** Sizes and times show an edit, and unlike hashes they are quick to read for a release of any size. */
const LIST_FILES = sh`find . ! -type d -printf '%P\t%y %s %T@ %m %U %l\n'`;

/** With `sha256` it reports only that artifact's releases, and checks their files. */
export function reportHome(home: string, sha256?: string): Script {
  const check = sh`(cd "$folder" && ${LIST_FILES}) | LC_ALL=C sort | LC_ALL=C comm -13 - "$seal" | grep -v '^/' | head -n 1`;
  const link = linkOf(home);
  return sh`for seal in ${`${home}/releases/.${sha256 ?? ""}`}*.seal; do
      name=$(basename "$seal" .seal | cut -c 2-)
      folder=${`${home}/releases/`}$name
      [ -d "$folder" ] && [ -f "$seal" ] || continue
      printf '\n@release:%s:%s ' ${home} "$name"
      { grep -a '^/' "$seal" || echo; ${sha256 !== undefined && check} 
      } | base64 -w 0; echo
    done
    if [ -L ${link} ]; then ${report(`link:${home}`, sh`readlink -n -- ${link}`)}
    elif [ -e ${link} ]; then ${report(`blocked:${home}`, sh`true`)}; fi`;
}

export function homeIn(answers: ReadonlyMap<string, Buffer>, home: string): Home {
  const prefix = `release:${home}:`;
  const releases = [...answers].flatMap(([key, value]): Release[] => {
    const folder = key.slice(prefix.length);
    if (!key.startsWith(prefix) || !/^[\da-f]{64}(-\d+)?$/.test(folder)) return [];
    const [layout = "", changed = ""] = String(value).split("\n");
    return [
      {
        home,
        folder,
        sha256: folder.slice(0, 64),
        layout: layout.slice(1),
        changed: changed.split("\t")[0] || undefined,
      },
    ];
  });
  return { releases, link: answers.get(`link:${home}`)?.toString(), isBlocked: answers.has(`blocked:${home}`) };
}

/** A release is never changed in place. One that is damaged, or unpacked in another way, gets a sibling. */
function moveIn(tree: string, seal: string, home: string, sha256: string): Script {
  return sh`name=${sha256} count=1
    while [ -e ${`${home}/releases/`}$name ]; do count=$((count + 1)); name=${sha256}-$count; done
    sync -f -- ${tree}
    mv -f -T -- ${seal} ${`${home}/releases/.`}$name.seal
    mv -T -- ${tree} ${`${home}/releases/`}$name`;
}

const CUT_SHORT = "it cannot be unpacked, as it is cut short";
const OUTSIDE = "the archive has a path that leads out of its folder";

/**
 * tar and unzip write no path with `..` or a leading `/`, and make a link that leads out only after all files are
 * written. They go on after such a path, with a warning. Here it is an error.
 */
function extract({ kind, name, strip }: Artifact, file: string, scratch: string, tree: string): Script {
  if (kind === "file") return sh`chmod 755 ${file}; mv -T -- ${file} ${`${tree}/${name}`}`;
  const whole = strip > 0 ? `${scratch}/whole` : tree;
  const unpack =
    kind === "tar"
      ? sh`tar -x -f ${file} -C ${tree} --no-same-owner --no-same-permissions --strip-components=${strip}`
      : sh`unzip -q -o -d ${whole} ${file}`;
  const checkZip = sh`command -v unzip >/dev/null || { echo 'a zip archive needs unzip on the host'; exit 1; }
    if unzip -Z1 ${file} 2>/dev/null | grep -E '^[/\]|(^|[/\])\.\.([/\]|$)'; then echo ${OUTSIDE}; exit 1; fi`;
  // tar takes a file that stops between two entries for a whole one. A compressed one has its own end mark.
  const checkTar = sh`if [ "$(head -c 262 ${file} | tail -c 5 | tr -d '\0')" = ustar ] &&
    [ "$(tail -c 1024 ${file} | tr -d '\0' | wc -c)" != 0 ]; then echo ${CUT_SHORT}; exit 1; fi`;
  // A zip from macOS has a second top folder, whose entries would clash with the real ones.
  const stripZip = sh`mkdir -p ${whole}
    rm -rf -- ${`${whole}/__MACOSX`}
    find ${whole} -mindepth ${strip + 1} -maxdepth ${strip + 1} -exec mv -t ${tree} -- {} +`;
  return sh`${kind === "zip" ? checkZip : checkTar}
    code=0
    said=$(LC_ALL=C ${unpack} 2>&1 </dev/null) || code=$?
    case $said in
      *'Removing leading'* | *"contains '..'"*) echo "$said"; echo ${OUTSIDE}; exit 1 ;;
      *'zipfile is empty') code=0 ;;
      *'backslashes as path separators') [ $code != 1 ] || code=0 ;;
    esac
    [ $code = 0 ] || { echo "$said"; echo ${`it cannot be unpacked as a ${kind} archive`}; exit 1; }
    ${kind === "zip" && strip > 0 && stripZip}
    [ -n "$(ls -A ${tree})" ] || { echo ${`the archive is empty${strip > 0 ? ` with strip: ${strip}` : ""}`}; exit 1; }
    [ -z "$(find ${tree} -type b -o -type c)" ] || { echo 'the archive holds a device'; exit 1; }
    chmod -R go-w,a-s ${tree}
    find ${tree} -type d -perm -004 ! -perm -001 -exec chmod a+x {} +
    chmod 755 ${tree}`;
}

/** A zip from Windows or from a CI server has lost its modes. Nobody gets to read a file who could not before. */
function makeExecutable(tree: string, program: string): Script {
  return sh`real=$(realpath -e -- ${`${tree}/${program}`} 2>/dev/null || true)
    case $real in "$(realpath -- ${tree})"/*)
      find "$real" -maxdepth 0 -type f ! -perm /111 -exec chmod u+x {} \; -perm -004 -exec chmod a+x {} \; ;;
    esac`;
}

/** The release appears whole or not at all. It belongs to root, so that the service cannot change its own program. */
export function unpackRelease(artifact: Artifact, home: string, fetch: Fetch, programs: readonly string[]): Script {
  const scratch = scratchOf(home);
  const [file, tree, seal] = [`${scratch}/file`, `${scratch}/tree`, `${scratch}/seal`];
  const script = sh`${fetchChecked(fetch, file, artifact.sha256)}
    mkdir ${tree}
    ${extract(artifact, file, scratch, tree)}
    rm -f ${file}
    ${programs.map((program) => makeExecutable(tree, program))}
    { echo ${`/${layoutOf(artifact)}`}; cd ${tree} && ${LIST_FILES}; } | LC_ALL=C sort >${seal}
    ${moveIn(tree, seal, home, artifact.sha256)}`;
  return withScratch(scratch, script);
}

/** Brings a release into another home. With `move`, the first loses it. */
export function carryRelease(release: Release, home: string, how: "copy" | "move"): Script {
  const scratch = scratchOf(home);
  const [tree, seal] = [`${scratch}/tree`, `${scratch}/seal`];
  const carry = how === "move" ? sh`mv -T` : sh`cp -a --reflink=auto -T`;
  const script = sh`${carry} -- ${pathOf(release)} ${tree}
    ${carry} -- ${sealOf(release)} ${seal}
    ${moveIn(tree, seal, home, release.sha256)}`;
  return withScratch(scratch, script);
}

/** The seal goes last, so that a release that is half deleted still shows as ours, and as damaged. */
export const deleteRelease = (release: Release): Script =>
  sh`rm -rf -- ${pathOf(release)} && rm -f -- ${sealOf(release)}`;

/** Deletes what an interrupted transfer left, and the home itself if that leaves it empty. */
export const sweepHome = (home: string): Script => sh`rm -rf -- ${scratchOf(home)}
  if rmdir -- ${`${home}/releases`} 2>/dev/null; then rmdir -- ${home} 2>/dev/null || true; fi`;

import { copyFileSync, existsSync, lstatSync, mkdirSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { SpecwaveError } from "../../core/errors.ts";
import { type CheckoutJob, checkOut, git, tryGit } from "./git.ts";
import { withScratch } from "./scratch.ts";

/** A revision's files in a private folder, with the working tree's ignored files among them. */
export interface Checkout {
  /** The top of the working tree. */
  readonly top: string;
  /** The top of the copy. */
  readonly folder: string;
  /** Settles when git has written the copy. The working tree can be read meanwhile. */
  readonly ready: Promise<void>;
}

const tryStat = (path: string): ReturnType<typeof lstatSync> | undefined => lstatSync(path, { throwIfNoEntry: false });

/** False where the revision has a file or a link in place of one of the path's folders. */
function hasRoomFor(folder: string, path: string): boolean {
  const parent = dirname(path);
  return parent === "." || (hasRoomFor(folder, parent) && (tryStat(join(folder, parent))?.isDirectory() ?? true));
}

/** Gives the copy a file or folder of the working tree, where the revision has none. */
function lend(source: string, target: string): void {
  const [mine, theirs] = [tryStat(source), tryStat(target)];
  if (!mine || basename(source) === ".specwave") return;
  if (theirs) {
    if (theirs.isDirectory() && mine.isDirectory())
      for (const name of readdirSync(source)) lend(join(source, name), join(target, name));
    return;
  }
  if (!tryStat(dirname(target))) mkdirSync(dirname(target), { recursive: true });
  // A link or a script finds other files from where it really lies, and those must be the revision's.
  if (mine.isSymbolicLink() && basename(source) !== "node_modules") symlinkSync(readlinkSync(source), target);
  else if (mine.isFile() && /\.[cm]?[jt]s$/.test(source)) copyFileSync(source, target);
  else symlinkSync(source, target);
}

async function writeSubmodules(job: CheckoutJob): Promise<void> {
  const listing = await git(job.repository, ["ls-tree", "-r", "-z", job.commit]);
  for (const entry of listing.split("\0")) {
    const [, commit, path] = /^160000 commit (\w+)\t(.*)$/s.exec(entry) ?? [];
    const repository = path && join(job.repository, path);
    if (!commit || !repository || !existsSync(join(repository, ".git"))) continue;
    if ((await tryGit(repository, ["cat-file", "-e", commit])) === undefined) {
      throw new SpecwaveError({
        message: `the submodule ${path} lacks the baseline's commit`,
        hint: `run \`git fetch origin ${commit}\` in it`,
      });
    }
    await writeRevision({ ...job, repository, commit, folder: join(job.folder, path) });
  }
}

async function writeRevision(job: CheckoutJob): Promise<void> {
  const { repository, folder } = job;
  const ignored = await checkOut(job);
  if (existsSync(join(folder, ".gitmodules"))) await writeSubmodules(job);
  for (const path of ignored) {
    const name = path.replace(/\/$/, "");
    if (hasRoomFor(folder, name)) lend(join(repository, name), join(folder, name));
  }
}

/** Has `work` use a copy of `commit`, which is removed afterwards. */
export function withCheckout<T>(top: string, commit: string, work: (checkout: Checkout) => Promise<T>): Promise<T> {
  return withScratch((scratch) => {
    const folder = join(scratch.folder, "tree", basename(top));
    mkdirSync(folder, { recursive: true });
    const job = { repository: top, commit, folder, index: join(scratch.folder, "index"), signal: scratch.signal };
    return work({ top, folder, ready: scratch.waitFor(writeRevision(job)) });
  });
}

/** Where a path of the working tree lies in the copy. */
export const inCopy = ({ top, folder }: Checkout, path: string): string => join(folder, relative(top, path));

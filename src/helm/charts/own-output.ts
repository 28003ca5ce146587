import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** specwave's working folder, and the one in which a file backend keeps its states. */
const FOLDERS = [".specwave", ".pulumi"];
/** These change at the project's root while a command runs. */
const AT_ROOT = /^(\.git|Pulumi\..+\.ya?ml)$/;
/** Where `replaceFolder` writes a plan before it moves it into place. */
const DRAFT = /^\..+-[A-Za-z\d]{6}$/;
/** Where `render` writes its files before it moves them into place. A killed run leaves it behind. */
const RENDER_DRAFT = /^\.render-[A-Za-z\d]{6}$/;

/** Whether a path inside a chart is written by running specwave. It may hold secrets, and is no part of the chart. */
export function isOwnOutput(root: string, path: string, isFolder: boolean): boolean {
  const name = basename(path);
  if (AT_ROOT.test(name)) return realpathSync(dirname(path)) === realpathSync(root);
  if (!isFolder) return false;
  const holds = (entry: string): boolean => existsSync(join(path, entry));
  return (
    FOLDERS.includes(name) || RENDER_DRAFT.test(name) || holds("planfile.yml") || (DRAFT.test(name) && holds("new"))
  );
}

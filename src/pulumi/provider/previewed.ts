// Carries what a preview saw over to the update that follows it. Bare `pulumi up` starts the plugin anew for its update,
// so this goes through a file that is named after the `pulumi` process. The file holds only digests of masked text.
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Problem } from "../../core/errors.ts";
import { writeAtomically } from "../../core/files.ts";
import { sha256 } from "../../core/hash.ts";
import { changedSinceDiff } from "../../lifecycle/live.ts";
import type { DeployedUnit, DesiredUnit } from "../../lifecycle/record.ts";
import type { Snapshot } from "../../model/handler.ts";
import { keyOf } from "../../model/unit.ts";

/** `pulumi preview` has no update to take its file away. */
const KEPT_MS = 24 * 3600 * 1000;

const digestsOf = (snapshot: Snapshot): Snapshot =>
  Object.fromEntries(Object.entries(snapshot).map(([name, text]) => [name, sha256(text)]));

/** What was seen of a unit counts only until it is deployed again. */
const idOf = ({ metadata, key, digest }: DeployedUnit): string => sha256(`${keyOf(metadata)} ${key} ${digest}`);

export class Previewed {
  private readonly file: string;
  private readonly seen = new Map<string, Snapshot>();

  constructor(
    root: string,
    readonly isPreview: boolean,
  ) {
    this.file = join(root, ".specwave", "previews", String(process.ppid));
    if (isPreview) this.startFile();
    else if (existsSync(this.file)) {
      for (const line of readFileSync(this.file, "utf8").split("\n").slice(0, -1))
        this.seen.set(...(JSON.parse(line) as [string, Snapshot]));
      rmSync(this.file);
    }
  }

  private startFile(): void {
    const folder = dirname(this.file);
    writeAtomically(join(folder, ".gitignore"), "*\n");
    writeAtomically(this.file, "", 0o600);
    for (const path of readdirSync(folder).map((name) => join(folder, name))) {
      const written = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (Date.now() - written > KEPT_MS) rmSync(path, { force: true });
    }
  }

  /** `live` is a record with the snapshot of what is really there. */
  note(live: DeployedUnit): void {
    if (this.isPreview) appendFileSync(this.file, `${JSON.stringify([idOf(live), digestsOf(live.snapshot)])}\n`);
  }

  findProblem(live: DeployedUnit, desired: DesiredUnit): Problem | undefined {
    const seen = this.seen.get(idOf(live));
    return seen && changedSinceDiff(seen, digestsOf(live.snapshot), digestsOf(desired.snapshot));
  }
}

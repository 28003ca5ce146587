// Helm's own records of a release, read and written directly. That saves a Helm process per look, and lets us label
// a revision, or close one that was cut short, without making another.
import { gunzipSync, gzipSync } from "node:zlib";
import { SpecwaveError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/secret.ts";
import type { RenderedRelease } from "../../kube/manifest.ts";
import type { Labels } from "../../model/unit.ts";

interface StoredFile {
  readonly name: string;
  /** In base64. */
  readonly data?: string | null;
}

/** The fields that we read. Helm's other fields pass through a rewrite untouched. */
export interface StoredRelease extends RenderedRelease {
  readonly info: { readonly status: string; readonly last_deployed?: string; readonly description?: string };
  /** Without its subcharts. */
  readonly chart?: {
    readonly metadata?: {
      readonly name?: string;
      readonly version?: string;
      readonly appVersion?: string;
      readonly dependencies?: readonly unknown[] | null;
    };
    /** Its default values. */
    readonly values?: JsonObject | null;
    readonly templates?: readonly StoredFile[] | null;
    readonly files?: readonly StoredFile[] | null;
  };
  /** `ssa` when it was applied on the server's side, which Helm 3 never did. */
  readonly apply_method?: string;
  /** The values that it was given. */
  readonly config?: JsonObject;
}

export interface ReleaseRecord {
  readonly revision: number;
  readonly status: string;
  readonly labels: Labels;
  /** The release as Helm encodes it. */
  readonly body: string;
  /** Makes a write fail if the record has changed since it was read. */
  readonly resourceVersion?: string;
}

/** `null` removes a label. */
export type LabelChanges = Readonly<Record<string, string | null>>;

export interface ReleaseStore {
  /** Oldest first. */
  records(): Promise<ReleaseRecord[]>;
  /** Gives the newest record, if it is a deployed one, from a list that the run reads once for each namespace. */
  tryListed?(): Promise<ReleaseRecord | undefined>;
  label(record: ReleaseRecord, changes: LabelChanges): Promise<void>;
  rewrite(record: ReleaseRecord, release: StoredRelease): Promise<void>;
  /** The names of the releases that it holds in the namespace. */
  neighbours(): Promise<string[]>;
}

/** Helm sets these itself, and refuses them from anyone else. */
export const HELM_LABELS = ["name", "owner", "status", "version", "createdAt", "modifiedAt"];

export const recordName = (release: string, revision: number): string => `sh.helm.release.v1.${release}.v${revision}`;

/** Many steps read one record, and a large chart's takes a while to unpack. */
const decoded = new WeakMap<ReleaseRecord, StoredRelease>();

export function decodeRecord(record: ReleaseRecord): StoredRelease {
  const known = decoded.get(record);
  if (known) return known;
  const bytes = Buffer.from(record.body, "base64");
  try {
    const release: StoredRelease = JSON.parse((bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).toString());
    decoded.set(record, release);
    return release;
  } catch {
    throw new SpecwaveError(`Helm's record of revision ${record.revision} is damaged`);
  }
}

export const isClientSide = (record: ReleaseRecord): boolean => decodeRecord(record).apply_method !== "ssa";

export const encodeRelease = (release: StoredRelease): string => gzipSync(JSON.stringify(release)).toString("base64");

import { extname } from "node:path";

/** What a datasource holds. */
export interface Content {
  readonly bytes: Buffer;
  /** How `ds` parses it. Without one it is text. */
  readonly mediaType?: string;
  readonly secret?: boolean;
  /** It is secret as one piece, so nobody who lacks it can read its keys. */
  readonly hasSecretKeys?: boolean;
  /** What it holds is secret wherever a key such as `password` receives it. */
  readonly isFromEnvironment?: boolean;
  readonly isFolder?: boolean;
}

/** The source does not exist, which is all that `optional` forgives. */
export class MissingError extends Error {}

const MEDIA_TYPES = new Map([
  [".json", "application/json"],
  [".yml", "application/yaml"],
  [".yaml", "application/yaml"],
  [".toml", "application/toml"],
  [".csv", "text/csv"],
  [".env", "application/x-env"],
  [".cue", "application/cue"],
]);

/** The extra letter lets a name such as `.env` count as an extension. */
export const mediaTypeOf = (path: string): string | undefined =>
  MEDIA_TYPES.get(extname(path.replace(/[^/]*$/, "x$&")).toLowerCase());

/** A folder reads as a list of the names in it. */
export function listing(names: readonly string[]): Content {
  return { bytes: Buffer.from(JSON.stringify(names.toSorted())), mediaType: "application/array+json", isFolder: true };
}

// `--set UNIT:PATH=VALUE`, which gives one release one value over all that the stack gives it.
import type { Data } from "../core/data.ts";
import { SpecwaveError } from "../core/errors.ts";
import { secret } from "../core/secret.ts";
import { saysSecret } from "../core/secret-names.ts";
import { findUnit } from "../graph/select.ts";
import type { Unit } from "../model/unit.ts";
import { parseHelmSet, typedAsByHelm } from "../releases/build/helm-sets.ts";

export interface Override {
  /** The release's identity. */
  readonly id: string;
  readonly path: string;
  readonly value: Data;
}

/** A context's name may hold a colon, and so may the value. */
const FLAG = /^([^=]+):([^:=]+)=(.*)$/s;

/** A flag whose release has been found. */
export interface Setting {
  readonly id: string;
  readonly path: string;
  readonly text: string;
}

/** No message quotes a value. */
export function resolveFlags(flags: readonly string[], units: readonly Pick<Unit, "kind" | "id">[]): Setting[] {
  return flags.map((flag) => {
    const [, name, path, text] = FLAG.exec(flag) ?? [];
    if (name === undefined || path === undefined || text === undefined)
      throw new SpecwaveError({
        message: "--set takes UNIT:PATH=VALUE",
        hint: "for example --set api@app:image.tag=1.5.0",
      });
    const releases = units.filter(({ kind }) => kind === "release");
    return { id: findUnit(releases, name, "--set: this stack has no release").id, path, text };
  });
}

/** A list as Helm writes it. One with quotes is JSON, which stays text. */
const LIST = /^\{[^{}"]+\}$/;

export function toOverride({ id, path, text }: Setting): Override {
  const [[, list] = []] = LIST.test(text) ? parseHelmSet(`list=${text}`, typedAsByHelm) : [];
  // A comma needs no backslash here, but those who know Helm write one.
  const value = list ?? typedAsByHelm(text.replaceAll("\\,", ","));
  return { id, path, value: path.split(".").some(saysSecret) && value !== null ? secret(value) : value };
}

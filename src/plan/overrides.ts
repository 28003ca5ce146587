// `--set UNIT:PATH=VALUE`, which gives one release one value over all that the stack gives it.
import type { Data } from "../core/data.ts";
import { Gatherer, SpecwaveError } from "../core/errors.ts";
import { secret } from "../core/secret.ts";
import { saysSecret } from "../core/secret-names.ts";
import { findUnit } from "../graph/select.ts";
import type { Unit } from "../model/unit.ts";
import { typedAsByHelm } from "../releases/build/helm-sets.ts";

export interface Override {
  /** The release's identity. */
  readonly id: string;
  readonly path: string;
  readonly value: Data;
}

/** A context's name may hold a colon, and so may the value. */
const FLAG = /^([^=]+):([^:=]+)=(.*)$/s;

/** The flags that name a unit which stands alone, as the stack that has only that unit takes them. */
export function flagsFor(
  unit: Pick<Unit, "kind" | "id"> & { readonly realId: string },
  flags: readonly string[],
): string[] {
  return flags.flatMap((flag) => {
    const [, name = "", path, text] = FLAG.exec(flag) ?? [];
    return unit.kind === "release" && new Gatherer().attempt(() => findUnit([unit], name))
      ? `${unit.realId}:${path}=${text}`
      : [];
  });
}

/** No message quotes a value. */
export function parseOverrides(flags: readonly string[], units: readonly Pick<Unit, "kind" | "id">[]): Override[] {
  return flags.map((flag) => {
    const [, name, path, text] = FLAG.exec(flag) ?? [];
    if (name === undefined || path === undefined || text === undefined)
      throw new SpecwaveError({
        message: "--set takes UNIT:PATH=VALUE",
        hint: "for example --set api@app:image.tag=1.5.0",
      });
    const releases = units.filter(({ kind }) => kind === "release");
    const { id } = findUnit(releases, name, "--set: this stack has no release");
    const value = typedAsByHelm(text);
    return { id, path, value: path.split(".").some(saysSecret) && value !== null ? secret(value) : value };
  });
}

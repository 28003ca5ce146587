import type { DataMap } from "../core/data.ts";
import { type Origin, SpecwaveError } from "../core/errors.ts";
import type { DeclaredUnit } from "../graph/edges.ts";
import type { Connection, PlannedService } from "../model/service.ts";
import type { Spec } from "./spec.ts";

export interface ServicesOptions {
  readonly root: string;
  readonly config: DataMap;
  readonly at: Origin;
  readonly vault?: {
    readonly vaultPasswordFile?: readonly string[];
    readonly vaultId?: readonly string[];
    readonly askVaultPass?: boolean;
  };
  readonly extraVars?: readonly string[];
  readonly cwd?: string;
  readonly ansible?: "2.16" | "2.20";
  readonly offline?: boolean;
  readonly importModule?: (path: string) => Promise<Record<string, unknown>>;
}

export interface OpenServices {
  readonly declared: readonly DeclaredUnit[];
  readonly absent: readonly string[];
  readonly groups: Readonly<Record<string, readonly string[]>>;
  readonly estate: { readonly specs: readonly Spec[] };
  build(name: string): Omit<PlannedService, "needs">;
  connectionOf(host: string, at: Origin): Connection;
}

export function openServices({ at }: ServicesOptions): Promise<OpenServices> {
  return Promise.reject(new SpecwaveError({ at, message: "services cannot be rendered yet" }));
}

import type { UnitHandler } from "../model/handler.ts";
import type { PlannedUnit } from "../model/plan.ts";
import { kubernetesEngineHandler } from "../releases/deploy/kubernetes-engine.ts";
import { taskHandler } from "../tasks/deploy.ts";
import type { UnitMetadata } from "./record.ts";

export type AnyHandler = UnitHandler<PlannedUnit, unknown>;

const loaded = new Set<AnyHandler>();

async function load({ kind, engine }: Pick<UnitMetadata, "kind" | "engine">): Promise<AnyHandler> {
  if (engine === "playbook") return (await import("../tasks/deploy/playbook.ts")).playbookHandler;
  if (kind === "task") return taskHandler;
  if (engine === "kubernetes") return kubernetesEngineHandler;
  if (kind === "service") return (await import("../specs/deploy/handler.ts")).serviceHandler;
  return (await import("../releases/deploy/handler.ts")).releaseHandler;
}

/** Loads a kind's code when the first unit of that kind is met. */
export async function handlerFor(unit: Pick<UnitMetadata, "kind" | "engine">): Promise<AnyHandler> {
  const handler = await load(unit);
  loaded.add(handler);
  return handler;
}

export async function closeHandlers(): Promise<void> {
  await Promise.all([...loaded].map((handler) => handler.close?.()));
}

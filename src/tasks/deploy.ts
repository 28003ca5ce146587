import { SpecwaveError } from "../core/errors.ts";
import { maskText } from "../core/secret.ts";
import type { HandlerContext, UnitHandler, View } from "../model/handler.ts";
import type { PlannedRelease } from "../model/release.ts";
import type { PlannedTask } from "../model/task.ts";

// Units whose work is done by another Pulumi provider, in resources beneath the unit's own.
// The unit's resource keeps its place in the graph and its digest, and touches nothing.

interface NoState {
  readonly format: 1;
}

function delegated<Planned>(
  what: string,
  parts: Pick<UnitHandler<Planned, NoState>, "essence" | "describe">,
): UnitHandler<Planned, NoState> {
  return {
    ...parts,
    discover: async () => undefined,
    owed: () => [],
    apply: async () => ({ format: 1 }),
    refresh: async (state, live) => ({ state, live }),
    remove: async () => {},
    status: async () => ({ state: "deployed" }),
    history: async () => [],
    rollback: () => Promise.reject(new SpecwaveError(`${what} keeps no revisions, so it cannot be rolled back`)),
    forget: async (state, host) => (host === undefined ? undefined : state),
  };
}

const asLines = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join("");

function describeTask({ run, dir, host, environment, triggers }: PlannedTask, { standIn }: HandlerContext): View {
  const entries = {
    run: run.endsWith("\n") ? run : `${run}\n`,
    dir: dir ?? "",
    host: host?.name ?? "",
    environment: asLines(Object.entries(environment).map(([name, value]) => `${name}=${maskText(value, standIn)}`)),
    triggers: asLines(triggers.map((trigger) => maskText(trigger, standIn))),
  };
  return Object.fromEntries(Object.entries(entries).filter(([, text]) => text !== ""));
}

export const taskHandler: UnitHandler<PlannedTask, NoState> = delegated("a task", {
  essence: async ({ run, dir, host, environment, triggers }) => [run, dir, host?.name, environment, triggers],
  describe: async (task, _previous, context) => describeTask(task, context),
});

export const kubernetesEngineHandler: UnitHandler<PlannedRelease, NoState> = delegated(
  'a release with engine "kubernetes"',
  {
    essence: async ({ chart, values, namespace, installCRDs }) => {
      const content = chart.source === "local" ? chart.digest : [chart.name, chart.version, chart.repository?.url];
      return [content, values.json, namespace, installCRDs];
    },
    describe: async () => ({}),
  },
);

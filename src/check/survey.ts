import { setImmediate } from "node:timers/promises";
import type { Scope } from "../ansible/scope.ts";
import { VaultPasswordError } from "../ansible/vault/errors.ts";
import { formatOrigin, type Problem, SpecwaveError } from "../core/errors.ts";
import { RenderError } from "../jinja/errors.ts";
import type { PlannedHost } from "../model/service.ts";
import type { OpenServices } from "../specs/build/open.ts";
import type { Renderer } from "../specs/build/reader.ts";
import type { Spec } from "../specs/build/spec.ts";
import { Trace } from "./render/trace.ts";

/** One service, rendered on all its hosts with every read on record. */
export interface ServiceSurvey {
  readonly spec: Spec;
  readonly traces: ReadonlyMap<string, Trace>;
  /** Empty when it does not render. Its traces then end where it failed. */
  readonly hosts: readonly PlannedHost[];
  readonly problems: readonly (Problem & { readonly isUndefined: boolean })[];
}

/** Fields that are rendered when the stack is opened, before anything is built. */
const DECLARED_FIELDS = ["name", "group", "labels", "needs"];

const keyOf = ({ at, message }: Problem): string => `${at && formatOrigin(at)} ${message}`;

/** Runs `work`, and gives the problems that stopped it. A vault password that does not fit ends the whole run. */
export function problemsIn(work: () => void): readonly Problem[] {
  try {
    work();
    return [];
  } catch (error) {
    if (error instanceof VaultPasswordError || !(error instanceof SpecwaveError)) throw error;
    return error.problems;
  }
}

/** A build reports its problems without their kinds, so those of an undefined name are noted as they pass. */
function notingUndefined(renderer: Renderer, noted: Set<string>): Renderer {
  const watch = <Result>(work: () => Result): Result => {
    try {
      return work();
    } catch (error) {
      if (error instanceof RenderError && error.kind === "undefined") {
        for (const problem of error.problems) noted.add(keyOf(problem));
      }
      throw error;
    }
  };
  return {
    read: (...args) => watch(() => renderer.read(...args)),
    evaluate: (...args) => watch(() => renderer.evaluate(...args)),
    renderFile: (...args) => watch(() => renderer.renderFile(...args)),
    renderText: (...args) => watch(() => renderer.renderText(...args)),
  };
}

function surveyService(services: OpenServices, spec: Spec): ServiceSurvey {
  const { catalog } = services;
  const traces = new Map<string, Trace>();
  const undefinedNames = new Set<string>();
  const rendererOf = (host: string, scope: Scope): Renderer => {
    const trace = traces.get(host) ?? new Trace();
    const renderer = notingUndefined(trace.around(scope, catalog.root), undefinedNames);
    if (traces.size === 0) {
      for (const field of DECLARED_FIELDS) problemsIn(() => renderer.read(["service", field]));
    }
    traces.set(host, trace);
    return renderer;
  };
  let hosts: readonly PlannedHost[] = [];
  const problems = problemsIn(() => {
    hosts = services.build(spec.name, { rendererOf }).hosts;
  });
  return {
    spec,
    traces,
    hosts,
    problems: problems.map((each) => ({ ...each, isUndefined: undefinedNames.has(keyOf(each)) })),
  };
}

/** Surveys the services that are in the stack, one at a time so that their traces need not all be kept. */
export async function* surveyServices(services: OpenServices): AsyncGenerator<ServiceSurvey> {
  for (const spec of services.catalog.specs) {
    // Lets Ctrl-C through.
    await setImmediate();
    if (!services.absent.includes(spec.name)) yield surveyService(services, spec);
  }
}

import { SpecwaveError } from "../core/errors.ts";
import { nameOf } from "../lifecycle/record.ts";
import type { UnitKey } from "../model/unit.ts";
import { findDeployed, openHandler, type StateRequest, withState } from "./deployed.ts";

export interface TestResult {
  readonly stack: string;
  readonly unit: UnitKey;
  readonly passed: readonly string[];
}

/** Throws if a test fails. It changes nothing in the state, so it takes no lock. */
export function testUnit(
  request: StateRequest & { readonly name: string; readonly only: readonly string[] },
): Promise<TestResult> {
  return withState(request, async (run, state) => {
    const { unit, deployed } = findDeployed(state, request.name);
    const { handler, context } = await openHandler(run, deployed, { logs: request.logs });
    if (!handler.test)
      throw new SpecwaveError(`${nameOf(deployed)} has no tests: only a release that Helm deploys has`);
    const passed = await handler.test(deployed.state, request.only, context, deployed.applied ?? deployed.snapshot);
    return { stack: run.workspace.stack, unit, passed };
  });
}

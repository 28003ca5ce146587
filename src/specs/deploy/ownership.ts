import type { Problem } from "../../core/errors.ts";
import type { HandlerContext } from "../../model/handler.ts";
import type { Deployment } from "./deployment.ts";
import { conflicts } from "./differences.ts";
import { hasContent, hasPermissions, type Observation } from "./inspect.ts";
import { isOurStamp } from "./state.ts";

/** What a rollout would take from another stack: the service itself, however equal, or a file that it would change. */
export function foreignClaims(deployment: Deployment, found: Observation, context: HandlerContext): Problem[] {
  const owner = found.record?.owner;
  if (owner && !isOurStamp(owner, context)) {
    return [{ message: `this would take over what ${owner} deployed`, notes: conflicts(deployment, found, false) }];
  }
  return deployment.files.flatMap((file) => {
    const real = found.files.get(file.path);
    const other = real?.sharedWith.find((stamp) => !isOurStamp(stamp, context));
    if (other === undefined || (hasContent(file, real) && hasPermissions(file, real))) return [];
    return { message: `this would change what ${other} deployed`, notes: [`${file.path} differs`] };
  });
}

/** Why a host needs `--adopt`, if it does. */
export function adoptionProblems(
  host: string,
  deployment: Deployment,
  found: Observation,
  context: HandlerContext,
): Problem[] {
  const foreign = foreignClaims(deployment, found, context);
  const notes = conflicts(deployment, found, isOurStamp(found.record?.owner, context));
  const unowned = notes.length > 0 ? [{ message: "this would change what specwave did not deploy", notes }] : [];
  return (foreign.length > 0 ? foreign : unowned).map(({ message, notes }) => ({
    message: `${host}: ${message}`,
    notes,
    hint: "to take it over, pass --adopt or set adopt: true",
  }));
}

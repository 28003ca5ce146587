import type { Frame } from "../runtime/frame.ts";
import { markAllSecret } from "../runtime/secrecy.ts";
import { type Body, type Target, walk } from "../syntax/tree.ts";
import { peek, Sealed, unsealQuietly } from "../values/cell.ts";
import { Undefined } from "../values/value.ts";
import { type Facts, factsOf } from "./facts.ts";
import { assignedIn } from "./layout.ts";
import type { Position } from "./unit.ts";

const fieldOwners = (target: Target): string[] =>
  target.type === "tuple" ? target.items.flatMap(fieldOwners) : target.type === "field" ? [target.name] : [];

interface Effects extends Omit<Facts, "path"> {
  /** Whether it runs another template's code. */
  loadsTemplates: boolean;
}

export function effectsOf(body: Body): Effects {
  const effects: Effects = { names: [], changed: [], called: [], callsComputed: false, loadsTemplates: false };
  walk(body, {
    statement(node) {
      if (node.type === "print") return;
      if ("template" in node) effects.loadsTemplates = true;
      if ("target" in node) effects.changed.push(...fieldOwners(node.target));
    },
    expression(node) {
      const { names, changed, called, callsComputed } = factsOf(node);
      names.forEach((name) => void effects.names.push(name));
      if (changed.length > 0) effects.changed.push(...changed);
      if (called.length > 0) effects.called.push(...called);
      effects.callsComputed ||= callsComputed;
    },
  });
  return effects;
}

/**
 * When a secret decides whether `region` runs, what the region did not do tells of the secret as much as what it did.
 * So all that it could have assigned or changed becomes secret. This is rare, so it is worked out when it happens.
 */
export function concealEffects(region: Body, { unit, topLevel }: Position, frame: Frame): void {
  const read = (name: string) => {
    const slot = frame.layout.find(name);
    return slot && frame.read(slot.depth, slot.index);
  };
  const { changed, called, names, loadsTemplates } = effectsOf(region);
  const runsOtherCode = unit.mutates && (called.length > 0 || loadsTemplates);
  const indirect = runsOtherCode ? [...effectsOf(unit.body).changed, ...names] : [];
  for (const name of new Set([...changed, ...indirect])) if (name !== undefined) markAllSecret(read(name));

  for (const name of assignedIn(region)) {
    const cell = read(name);
    const sealed = new Sealed(() => (cell === undefined ? missing(name) : unsealQuietly(peek(cell))));
    frame.slots[frame.layout.store(name)] = sealed;
    if (topLevel) frame.context.assign(name, sealed);
  }
}

const missing = (name: string) => new Undefined(`'${name}' is undefined`);

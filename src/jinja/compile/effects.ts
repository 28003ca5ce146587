import type { Frame } from "../runtime/frame.ts";
import { markAllSecret } from "../runtime/secrecy.ts";
import { type Body, type Expression, type Target, walk } from "../syntax/tree.ts";
import { peek, Sealed, unsealQuietly } from "../values/cell.ts";
import { Undefined } from "../values/value.ts";
import { assignedIn } from "./layout.ts";
import type { Position } from "./unit.ts";

const MUTATING_METHODS =
  /^(append|extend|insert|remove|clear|reverse|sort|pop|popitem|update|setdefault|next|reset|changed|__(set|del)item__)$/;

function rootName(node: Expression): string | undefined {
  if (node.type === "name") return node.name;
  if ("object" in node) return rootName(node.object);
  return "callee" in node ? rootName(node.callee) : "input" in node ? rootName(node.input) : undefined;
}

/** `list.append`, `list["append"]` or `list | attr(…)`. */
function namesMutatingMethod(node: Expression): boolean {
  if (node.type === "attribute") return MUTATING_METHODS.test(node.name);
  if (node.type === "item") return node.key.type === "literal" && MUTATING_METHODS.test(String(node.key.value));
  return node.type === "filter" && node.name === "attr";
}

const GLOBAL_FUNCTIONS = /^(lookup|query|q|range|dict|now|undef)$/;

const isSpeltOut = (callee: Expression): boolean =>
  callee.type === "attribute" || (callee.type === "name" && GLOBAL_FUNCTIONS.test(callee.name));

const fieldOwners = (target: Target): string[] =>
  target.type === "tuple" ? target.items.flatMap(fieldOwners) : target.type === "field" ? [target.name] : [];

interface Effects {
  /** The names whose values it changes in place. */
  readonly changed: Set<string | undefined>;
  /** The names that it calls, as it would a macro. */
  readonly called: Set<string>;
  readonly mentioned: Set<string>;
  /** Whether it runs another template's code. */
  loadsTemplates: boolean;
  /** Whether it calls something that only running it can tell, such as `list[name](…)`. That may change a value. */
  callsComputed: boolean;
}

export function effectsOf(body: Body): Effects {
  const effects: Effects = {
    changed: new Set(),
    called: new Set(),
    mentioned: new Set(),
    loadsTemplates: false,
    callsComputed: false,
  };
  walk(body, {
    statement(node) {
      if ("template" in node) effects.loadsTemplates = true;
      if ("target" in node) for (const name of fieldOwners(node.target)) effects.changed.add(name);
    },
    expression(node) {
      if (node.type === "name") effects.mentioned.add(node.name);
      if (namesMutatingMethod(node)) effects.changed.add(rootName(node));
      if (node.type === "call" && node.callee.type === "name") effects.called.add(node.callee.name);
      if (node.type === "call" && !isSpeltOut(node.callee)) effects.callsComputed = true;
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
  const { changed, called, mentioned, loadsTemplates } = effectsOf(region);
  const runsOtherCode = unit.mutates && (called.size > 0 || loadsTemplates);
  const indirect = runsOtherCode ? [...effectsOf(unit.body).changed, ...mentioned] : [];
  for (const name of [...changed, ...indirect]) if (name !== undefined) markAllSecret(read(name));

  for (const name of assignedIn(region)) {
    const cell = read(name);
    const sealed = new Sealed(() => (cell === undefined ? missing(name) : unsealQuietly(peek(cell))));
    frame.slots[frame.layout.store(name)] = sealed;
    if (topLevel) frame.context.assigned.set(name, sealed);
  }
}

const missing = (name: string) => new Undefined(`'${name}' is undefined`);

// The arguments that a component registers with Pulumi, for mocks, transforms and policies. The state holds them in clear.
import * as pulumi from "@pulumi/pulumi";
import type { Path } from "../core/secret.ts";
import { isMadeFrom, saysSecret } from "../core/secret-names.ts";
import { Given, LEFT_OUT, mapLeaves, Unknown } from "../plan/inputs/values.ts";
import { unknownValue } from "../pulumi/internals.ts";
import { isKnownNow, settleArguments } from "./inputs.ts";

/** A login or a query in a URL, a PEM key, a vault's text, or a line such as `password=…`. */
const CREDENTIAL = /:\/\/[^/\s]*@|:\/\/\S*\?|PRIVATE KEY-----|\$ANSIBLE_VAULT/;
const LABEL = /([\w.-]{1,200})["']?[ \t]*[:=]/g;
const SHORTEST_VARIABLE = 4;

/** A unit's own name is no such key: `external-secrets` is a release. */
const keysOf = (path: Path): string[] => path.filter((_, index) => path[index - 1] !== "releases").map(String);

function maySpeakOfSecret(value: unknown, path: Path): boolean {
  if (typeof value === "boolean") return false;
  const text = String(value);
  if (keysOf(path).some(saysSecret) || CREDENTIAL.test(text)) return true;
  if ([...text.matchAll(LABEL)].some(([, label = ""]) => saysSecret(label))) return true;
  return Object.entries(process.env).some(
    ([name, variable = ""]) => variable.length >= SHORTEST_VARIABLE && saysSecret(name) && isMadeFrom(text, variable),
  );
}

/** `[{ name: "DB_PASSWORD", value: … }]` says by its name what its value is. */
function isNamedSecret(root: unknown, path: Path): boolean {
  const parent = path.slice(1, -1).reduce((node, step) => Reflect.get(Object(node), step), root);
  const name: unknown = Reflect.get(Object(parent), "name");
  return path.at(-1) === "value" && saysSecret(String(name instanceof Given ? name.value : name));
}

function publicPart(field: string, root: unknown): unknown {
  function show(leaf: unknown, path: Path): unknown {
    const hidden = typeof path.at(-1) === "number" ? null : LEFT_OUT;
    if (leaf instanceof Unknown) return pulumi.runtime.isDryRun() ? unknownValue(pulumi) : hidden;
    if (leaf instanceof Given && leaf.isSecret) return hidden;
    const value = leaf instanceof Given ? leaf.value : leaf;
    if (value === null) return null;
    const isScalar = typeof value === "string" || typeof value === "number" || typeof value === "boolean";
    return isScalar && !maySpeakOfSecret(value, path) && !isNamedSecret(root, path) ? value : hidden;
  }
  const shown = mapLeaves(root, show, [field]);
  return shown === LEFT_OUT ? undefined : shown;
}

/** A field with an Output is a promise with no dependencies, since a component that waits on what failed would end the run. */
export function publicArguments(args: object): pulumi.Inputs {
  const entries = Object.entries(args).map(([field, value]) => {
    if (isKnownNow(value)) return [field, publicPart(field, value)];
    return [
      field,
      settleArguments(value).then(
        (settled) => publicPart(field, settled),
        () => undefined,
      ),
    ];
  });
  return Object.fromEntries(entries);
}

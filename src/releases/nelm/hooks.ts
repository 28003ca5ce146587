// Helm runs hooks itself. So what nelm's annotations say of a hook's order and deletion is put in Helm's own words.
import { hookEvents, type KubeObject, overridingAnnotations } from "../../kube/manifest.ts";
import { listOf, NelmAnnotations, type NelmPolicy } from "./annotations.ts";
import { matchesOf, type Order } from "./order.ts";

const WEIGHT = "helm.sh/hook-weight";
const DELETE_POLICY = "helm.sh/hook-delete-policy";
const POLICIES: Readonly<Record<string, string>> = {
  "before-creation": "before-hook-creation",
  succeeded: "hook-succeeded",
  failed: "hook-failed",
};

/** A hook waits only for those that run with it. Helm runs them one by one, so each is ready before the next. */
export function hookOrder(hooks: readonly KubeObject[], namespace: string, policy: NelmPolicy): Order {
  const needsOf = (hook: KubeObject): KubeObject[] =>
    new NelmAnnotations(hook, policy).dependencies
      .flatMap((each) => matchesOf(each, hooks, namespace))
      .filter((other) => other !== hook && hookEvents(other).some((event) => hookEvents(hook).includes(event)));
  return new Map(hooks.map((hook) => [hook, { ready: needsOf(hook), present: [] }]));
}

function deletePolicyOf(hook: KubeObject, nelm: NelmAnnotations): string | undefined {
  const own = nelm.list("delete-policy").flatMap((word) => POLICIES[word] ?? []);
  const isKept = nelm.list("resource-policy").some((word) => word === "keep" || word === "skip-delete");
  if (own.length === 0 && !isKept) return undefined;
  const words = own.length > 0 ? own : listOf(hook.metadata.annotations?.[DELETE_POLICY]);
  return isKept && words.length > 0 ? "before-hook-creation" : words.join(",") || undefined;
}

/** Gives the very objects that need no change. The hooks' order must have no cycle. */
export function withHelmHookRules(objects: readonly KubeObject[], namespace: string, policy: NelmPolicy): KubeObject[] {
  const hooks = objects.filter((object) => hookEvents(object).length > 0);
  const order = hookOrder(hooks, namespace, policy);
  const helmWeight = ({ metadata }: KubeObject): number =>
    Number.parseInt(metadata.annotations?.[WEIGHT] ?? "", 10) || 0;
  const weightOf = (hook: KubeObject): number => {
    const needs = order.get(hook)?.ready ?? [];
    if (needs.length > 0) return Math.max(...needs.map(weightOf)) + 1;
    return new NelmAnnotations(hook, policy).number("weight") ?? helmWeight(hook);
  };
  return objects.map((object) => {
    if (!order.has(object)) return object;
    const [weight, deletion] = [weightOf(object), deletePolicyOf(object, new NelmAnnotations(object, policy))];
    const changes = {
      ...(weight !== helmWeight(object) && { [WEIGHT]: String(weight) }),
      ...(deletion && deletion !== object.metadata.annotations?.[DELETE_POLICY] && { [DELETE_POLICY]: deletion }),
    };
    return Object.keys(changes).length > 0 ? overridingAnnotations(object, changes) : object;
  });
}

import { isPlainObject } from "../../core/data.ts";
import { sha256 } from "../../core/hash.ts";
import type { ChartDependency, ChartLock } from "./folder.ts";

/** JSON as Go writes it: a map's keys in order, and a few characters escaped for HTML. */
function goJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

const inKeyOrder = (value: unknown): unknown =>
  isPlainObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** The fields that Helm hashes, in its order. It leaves out those that are empty, but for the repository. */
function hashedFields(dependency: ChartDependency): object {
  const { name, version, repository, condition, tags, enabled, importValues, alias } = dependency;
  return {
    name,
    version: version || undefined,
    repository,
    condition: condition || undefined,
    tags: tags.length > 0 ? tags : undefined,
    enabled: enabled || undefined,
    "import-values": importValues.length > 0 ? importValues.map(inKeyOrder) : undefined,
    alias: alias || undefined,
  };
}

const digestOf = (value: unknown): string => `sha256:${sha256(goJson(value))}`;

/** Whether the lock was made for these dependencies. One without a digest need only list the same charts. */
export function isInSync(dependencies: readonly ChartDependency[], lock: ChartLock): boolean {
  const locked = lock.dependencies;
  if (locked.length !== dependencies.length) return false;
  if (!lock.digest) return dependencies.every(({ name }, index) => locked[index]?.name === name);
  // Helm hashes the address that an alias stood for, and writes that address into the lock.
  const resolved = dependencies.map((each, index) =>
    /^(@|alias:)/.test(each.repository) ? { ...each, repository: locked[index]?.repository ?? "" } : each,
  );
  const digests = [digestOf([resolved.map(hashedFields), locked.map(hashedFields)])];
  // Helm 2 hashed the requirements alone.
  if (lock.name === "requirements.lock") digests.push(digestOf({ dependencies: dependencies.map(hashedFields) }));
  return digests.includes(lock.digest);
}
